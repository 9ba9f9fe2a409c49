import { useState, type ReactNode } from 'react';
import { permissionsOf, type CreatedKey, type Scope } from '#libs/contract';
import { daysFromNow } from '../numbers.js';
import { useViewer } from '../shell/viewer.js';
import {
  Checkbox,
  Command,
  Dialog,
  FormDialog,
  Notice,
  Segments,
  Select,
  TextField,
  useShow,
  type Values,
} from '../ui/index.js';
import { nameOf, useIsAdmin, useMembers } from './lookups.js';
import { Choices, Columns, Done } from './parts.js';

const EXPIRIES = [
  ...[7, 30, 90, 365].map((days) => ({ value: String(days), name: `In ${days} days` })),
  { value: '', name: 'Never' },
];
const REACHES = [
  { value: 'all', name: 'All that its owner may do' },
  { value: 'some', name: 'Chosen scopes' },
];
const ALLOWS: Record<Scope, string> = {
  'memory.read': 'Read and search memory',
  'memory.write': 'Write memory',
  'memory.administer': 'Retire a project’s store',
  'session.read': 'Read sessions',
  'session.use': 'Record and run sessions',
  'session.oversee': 'Read and close anyone’s session',
  'handoff.read': 'Read handoffs',
  'handoff.use': 'Leave and take handoffs',
  'workspace.administer': 'Publish descriptors, set secrets',
  'member.read': 'See who is in the tenant',
  'key.manage': 'Make and revoke keys',
  'tenant.administer': 'Manage the tenant',
  'audit.read': 'Read the audit log',
};

function Secret({ secret }: { secret: string }): ReactNode {
  return (
    <Dialog title="Copy your key">
      <Notice tone="warning">It is shown only this once. If it is lost, revoke it and create another.</Notice>
      <Command>{secret}</Command>
      <p className="muted">
        Send it as a bearer token, or give it to <code>carryover login URL --key -</code> on standard input.
      </p>
      <Done />
    </Dialog>
  );
}

function ScopesField({ offered }: { offered: Scope[] }): ReactNode {
  const [reach, setReach] = useState('all');
  return (
    <Choices legend="Access">
      <div>
        <Segments label="Access" value={reach} options={REACHES} onChange={setReach} />
      </div>
      {reach === 'some' && (
        <Columns>
          <input type="hidden" name="limited" />
          {offered.map((scope) => (
            <Checkbox key={scope} name="scopes" value={scope} label={ALLOWS[scope]} hint={<code>{scope}</code>} />
          ))}
        </Columns>
      )}
    </Choices>
  );
}

function requestOf(values: Values): object {
  const days = Number(values.text('days'));
  const scopes = values.checked('limited') ? values.all('scopes') : undefined;
  if (scopes?.length === 0) throw new Error('Choose at least one scope.');
  return {
    name: values.text('name'),
    service_account: values.optional('account'),
    workspace: values.optional('workspace'),
    scopes,
    expires_at: days ? daysFromNow(days) : undefined,
  };
}

export function CreateKey(): ReactNode {
  const [{ api, me }, isAdmin, show] = [useViewer(), useIsAdmin(), useShow()];
  const [{ accountId, workspaceId }, choose] = useState({ accountId: '', workspaceId: '' });
  const accounts = (useMembers().data ?? []).filter(({ kind, status }) => kind === 'service' && status === 'active');
  const owner = accounts.find(({ id }) => id === accountId) ?? { ...me.member, workspaces: me.workspaces };
  async function create(values: Values): Promise<void> {
    const { key } = await api.post<CreatedKey>('/v1/keys', requestOf(values));
    show(<Secret secret={key} />);
  }
  return (
    <FormDialog title="Create a key" action="Create key" onSubmit={create}>
      <TextField label="Name" name="name" required placeholder="What will use it" />
      {isAdmin && accounts.length > 0 && (
        <Select
          label="For"
          name="account"
          value={accountId}
          options={[
            { value: '', name: 'Me' },
            ...accounts.map((one) => ({ value: one.id, name: `Service account ${nameOf(one)}` })),
          ]}
          onChange={({ target }) => choose({ accountId: target.value, workspaceId: '' })}
        />
      )}
      <Columns>
        <Select
          label="Workspace"
          name="workspace"
          value={workspaceId}
          options={[
            { value: '', name: 'All of its owner’s' },
            ...owner.workspaces.map(({ id, name }) => ({ value: id, name })),
          ]}
          onChange={({ target }) => choose({ accountId, workspaceId: target.value })}
        />
        <Select label="Expires" name="days" defaultValue="90" options={EXPIRIES} />
      </Columns>
      <ScopesField offered={permissionsOf(owner.role ?? 'viewer', [], workspaceId !== '')} />
    </FormDialog>
  );
}
