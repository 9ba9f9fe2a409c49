import { KeyRound, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { plural, route, type Key } from '#libs/contract';
import { useList } from '../api/hooks.js';
import { useViewer } from '../shell/viewer.js';
import {
  Badge,
  Button,
  Card,
  Checkbox,
  Confirm,
  Empty,
  Loaded,
  More,
  Page,
  Select,
  Table,
  useFilters,
  useShow,
  Who,
  type Column,
} from '../ui/index.js';
import { ROLES } from './access.js';
import { CreateKey } from './create-key.js';
import { KEY_KINDS } from './key-kinds.js';
import { nameOf, useIsAdmin, useMembers, useWorkspaces } from './lookups.js';
import { Lead, When } from './parts.js';

type Props = { credential: Key };

const KINDS = [
  { value: '', name: 'Every kind' },
  ...Object.entries(KEY_KINDS).flatMap(([value, { name }]) => (value === 'work' ? [] : { value, name: `${name}s` })),
];

const titleOf = ({ name, kind }: Key): string => name ?? KEY_KINDS[kind].name;

function KeyLead({ credential }: Props): ReactNode {
  const { name, icon: Icon } = KEY_KINDS[credential.kind];
  const isInUse = useViewer().me.api_key_id === credential.id;
  return (
    <Lead mark={<Icon />} name={titleOf(credential)} badge={isInUse && <Badge tone="accent">This browser</Badge>}>
      {credential.kind === 'key' || credential.kind === 'environment' ? (
        <>
          {credential.name ? `${name} ending in` : 'Ends in'} <code>{credential.hint}</code>
        </>
      ) : (
        <>
          {credential.name ? `${name}, signed in` : 'Signed in'} <When at={credential.created_at} />
        </>
      )}
    </Lead>
  );
}

function Limits({ credential: { role, scopes, workspace_id: workspaceId } }: Props): ReactNode {
  const workspace = useWorkspaces().data?.data.find(({ id }) => id === workspaceId)?.name ?? 'one workspace';
  const named = scopes && (scopes.length > 2 ? plural(scopes.length, 'scope') : scopes.join(', '));
  return (
    <span className="muted" title={scopes?.join(', ')}>
      {named ?? (role ? ROLES[role].name : 'As its owner')}
      {workspaceId && ` in ${workspace}`}
    </span>
  );
}

function Revoke({ credential }: Props): ReactNode {
  const [{ api, me }, show] = [useViewer(), useShow()];
  if (credential.status !== 'active') return <Badge>{credential.status === 'revoked' ? 'Revoked' : 'Expired'}</Badge>;
  const whose = credential.owner.id === me.member.id ? '' : ` of ${nameOf(credential.owner)}`;
  const confirm = (
    <Confirm
      title={`Revoke “${titleOf(credential)}”${whose}?`}
      description={
        credential.id === me.api_key_id
          ? 'You will be signed out here.'
          : `${KEY_KINDS[credential.kind].ending} This cannot be undone.`
      }
      action="Revoke"
      done="Revoked."
      onSubmit={() => api.post(route`/v1/keys/${credential.id}/revoke`)}
    />
  );
  return (
    <Button variant="quiet" aria-label={`Revoke ${titleOf(credential)}${whose}`} onClick={() => show(confirm)}>
      Revoke
    </Button>
  );
}

const columnsOf = (withOwner: boolean): Column<Key>[] => [
  { name: 'Name', cell: (key) => <KeyLead credential={key} /> },
  ...(withOwner ? [{ name: 'Owner', cell: ({ owner }: Key) => <Who email={nameOf(owner)} /> }] : []),
  { name: 'Access', cell: (key) => <Limits credential={key} /> },
  { name: 'Last used', cell: (key) => <When at={key.last_used_at} /> },
  {
    name: 'Expires',
    cell: (key) => key.status !== 'revoked' && <When at={key.expires_at} />,
    minor: withOwner || undefined,
  },
  { cell: (key) => <Revoke credential={key} /> },
];

function OwnerFilter({ value, onChange }: { value: string; onChange: (owner: string) => void }): ReactNode {
  const members = (useMembers().data ?? []).map((member) => ({ value: member.id, name: nameOf(member) }));
  const options = [{ value: 'mine', name: 'Mine' }, { value: 'all', name: 'Everyone’s' }, ...members];
  return (
    <Select bare label="Owner" value={value} options={options} onChange={({ target }) => onChange(target.value)} />
  );
}

export function KeysPage(): ReactNode {
  const [{ can }, isAdmin, show] = [useViewer(), useIsAdmin(), useShow()];
  const [{ owner, kind, ended }, filter] = useFilters({ owner: 'mine', kind: '', ended: '' });
  const whose = owner === 'mine' || owner === 'all' ? { scope: owner } : { member: owner };
  const keys = useList<Key>('/v1/keys', { ...whose, kind, include_ended: ended !== '' });
  const create = can('key.manage') && (
    <Button variant="primary" icon={Plus} onClick={() => show(<CreateKey />)}>
      Create a key
    </Button>
  );
  return (
    <Page
      title="Keys"
      description="API keys, and the machines, clients and browsers that are signed in."
      actions={create}
    >
      <div className="row">
        {isAdmin && <OwnerFilter value={owner} onChange={(owner) => filter({ owner })} />}
        <Select
          bare
          label="Kind"
          value={kind}
          options={KINDS}
          onChange={({ target }) => filter({ kind: target.value })}
        />
        <Checkbox
          label="Show ended"
          checked={ended !== ''}
          onChange={({ target }) => filter({ ended: target.checked ? 'yes' : '' })}
        />
      </div>
      <Card flush>
        <Loaded query={keys} empty={<Empty icon={KeyRound} title="No key or sign-in matches" />}>
          {(rows) => <Table label="Keys" rows={rows} keyOf={({ id }) => id} columns={columnsOf(owner !== 'mine')} />}
        </Loaded>
        <More list={keys} />
      </Card>
    </Page>
  );
}
