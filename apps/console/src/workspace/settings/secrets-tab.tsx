import { KeyRound, Pencil, Plus, Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { linkSecretsOf, linkSourceOf, route, type Link, type Secret } from '#libs/contract';
import { useAll, useApi } from '../../api/hooks.js';
import {
  ActionsMenu,
  Badge,
  Button,
  Card,
  Confirm,
  Empty,
  FormDialog,
  Loaded,
  MenuItem,
  Notice,
  Table,
  TextArea,
  TextField,
  Time,
  useShow,
} from '../../ui/index.js';
import { descriptorOf, useActiveRevision, useSecrets } from '../queries.js';
import { secretUsesOf, type SecretUse } from '../secret-uses.js';

interface Row {
  name: string;
  /** None if it is named and not set. */
  updatedAt: string | undefined;
  users: string[];
}

function rowsOf(secrets: Secret[], uses: SecretUse[]): Row[] {
  const names = new Set([...secrets, ...uses].map(({ name }) => name));
  return [...names]
    .sort((a, b) => a.localeCompare(b))
    .map((name) => ({
      name,
      updatedAt: secrets.find((secret) => secret.name === name)?.updated_at,
      users: uses.filter((use) => use.name === name).map(({ by }) => by),
    }));
}

/** It has data only once all three lists do, so that no secret is wrongly shown as unused. */
function useRows() {
  const parts = [useSecrets(), useActiveRevision(), useAll<Link>('/v1/memory_links')] as const;
  const [{ data: secrets }, { data: active }, { data: links }] = parts;
  const ofLinks = links?.flatMap((link) =>
    linkSecretsOf(link).map((name) => ({ name, by: `the link to ${linkSourceOf(link)}` })),
  );
  return {
    data: secrets && active && ofLinks && rowsOf(secrets, [...secretUsesOf(descriptorOf(active)), ...ofLinks]),
    error: parts.find(({ error }) => error)?.error ?? null,
    refetch: () => Promise.all(parts.map(({ refetch }) => refetch())),
  };
}

export function SecretsTab(): ReactNode {
  const show = useShow();
  const empty = (
    <Empty icon={KeyRound} title="No secrets yet">
      Keep a model’s key or a repository’s token here, and refer to it as <code>{'{ secret: NAME }'}</code>.
    </Empty>
  );
  return (
    <Card
      flush
      title="Secrets"
      description="A value is encrypted, and never shown again."
      actions={
        <Button variant="primary" icon={Plus} onClick={() => show(<SetDialog />)}>
          New secret
        </Button>
      }
    >
      <Loaded query={useRows()} empty={empty}>
        {(rows) => (
          <Table
            label="Secrets"
            rows={rows}
            keyOf={({ name }) => name}
            columns={[
              { name: 'Secret', cell: (row) => <Name {...row} /> },
              {
                name: 'Set',
                cell: ({ updatedAt }) => (updatedAt ? <Time at={updatedAt} /> : <Badge tone="warning">Not set</Badge>),
              },
              { cell: (row) => <Actions {...row} /> },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}

function Name({ name, users }: Row): ReactNode {
  return (
    <>
      <code>{name}</code>
      <small className="truncate muted" title={users.join('\n')}>
        {users.length > 0 ? `Used by ${users.join(', ')}` : 'Not used by the active revision or a link'}
      </small>
    </>
  );
}

function Actions({ name, updatedAt, users }: Row): ReactNode {
  const [api, show] = [useApi(), useShow()];
  const set = (): void => show(<SetDialog fixed={name} />);
  if (!updatedAt)
    return (
      <Button aria-label={`Set ${name}`} onClick={set}>
        Set
      </Button>
    );
  const question = (
    <Confirm
      title={`Delete ${name}?`}
      description="Its value cannot be got back. Sessions of earlier revisions may still need it."
      action="Delete"
      onSubmit={() => api.delete(route`/v1/secrets/${name}`)}
    >
      {users.length > 0 && <Notice tone="warning">This will stop working: {users.join(', ')}.</Notice>}
    </Confirm>
  );
  return (
    <ActionsMenu of={name}>
      <MenuItem icon={Pencil} onSelect={set}>
        Replace value
      </MenuItem>
      <MenuItem icon={Trash2} danger onSelect={() => show(question)}>
        Delete
      </MenuItem>
    </ActionsMenu>
  );
}

function SetDialog({ fixed }: { fixed?: string }): ReactNode {
  const api = useApi();
  const [typed, setTyped] = useState(fixed ?? '');
  const name = typed.trim();
  const exists = useSecrets().data?.some((secret) => secret.name === name);
  return (
    <FormDialog
      title={fixed ? `Set ${fixed}` : 'New secret'}
      action={exists ? 'Replace' : 'Save'}
      done={`Saved ${name}`}
      onSubmit={(values) => api.put(route`/v1/secrets/${name}`, { value: values.text('value') })}
    >
      {!fixed && (
        <TextField
          label="Name"
          required
          pattern="\s*[A-Za-z0-9][\w.\-]*\s*"
          hint="Letters, digits, dots, hyphens and underscores."
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
      )}
      <TextArea
        label="Value"
        name="value"
        required
        autoComplete="off"
        spellCheck={false}
        hint="It may have several lines. White space around it is dropped."
      />
      {exists && <Notice tone="warning">{name} has a value already, which this replaces at once.</Notice>}
    </FormDialog>
  );
}
