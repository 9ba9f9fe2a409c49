import { Bot, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Member } from '#libs/contract';
import { useViewer } from '../shell/viewer.js';
import {
  Avatar,
  Badge,
  Button,
  Card,
  Empty,
  FilterField,
  Loaded,
  Segments,
  Table,
  useFilters,
  useShow,
  type Column,
} from '../ui/index.js';
import { ROLES, WorkspaceNames } from './access.js';
import { AddServiceAccount } from './add-service-account.js';
import { InviteButton } from './invite.js';
import { nameOf, useIsAdmin, useMembers } from './lookups.js';
import { MemberMenu } from './member-actions.js';
import { Lead, When } from './parts.js';
import { TeamPage } from './team-page.js';

const STATES = [
  { value: 'current', name: 'Current' },
  { value: 'deactivated', name: 'Deactivated' },
];

function MemberLead({ member }: { member: Member }): ReactNode {
  const isMe = useViewer().me.member.id === member.id;
  const name = member.name ?? member.email;
  return (
    <Lead mark={<Avatar email={member.email} size={26} />} name={name} badge={isMe && <Badge>You</Badge>}>
      {member.kind === 'service' ? 'Service account' : member.name && member.email}
    </Lead>
  );
}

function MemberRole({ member: { role, granted_role: granted } }: { member: Member }): ReactNode {
  if (!role) return <Badge tone="warning">No role</Badge>;
  return (
    <>
      {ROLES[role].name} {role !== granted && <span className="muted">by group</span>}
    </>
  );
}

function Members({ members, state }: { members: Member[]; state: string }): ReactNode {
  const isAdmin = useIsAdmin();
  if (members.length === 0) return <Empty icon={SearchX} title={`No ${state} member matches`} />;
  const columns: Column<Member>[] = [
    { name: 'Member', cell: (member) => <MemberLead member={member} /> },
    { name: 'Role', cell: (member) => <MemberRole member={member} /> },
    { name: isAdmin ? 'Workspaces' : 'Workspaces you share', cell: (member) => <WorkspaceNames {...member} /> },
    state === 'deactivated'
      ? { name: 'Deactivated', cell: (member) => <When at={member.deactivated_at} /> }
      : {
          name: 'Last sign-in',
          cell: (member) => member.kind === 'person' && <When at={member.last_sign_in_at} />,
          minor: true,
        },
    ...(isAdmin ? [{ cell: (member: Member) => <MemberMenu member={member} /> }] : []),
  ];
  const rows = members.toSorted(
    (a, b) => a.kind.localeCompare(b.kind) || (a.name ?? nameOf(a)).localeCompare(b.name ?? nameOf(b)),
  );
  return <Table label="Members" rows={rows} keyOf={({ id }) => id} columns={columns} />;
}

export function MembersPage(): ReactNode {
  const show = useShow();
  const [{ q, state }, filter] = useFilters({ q: '', state: 'current' });
  const matches = ({ name, email, role, status, workspaces }: Member): boolean =>
    (status === 'deactivated') === (state === 'deactivated') &&
    [name, email, role, ...workspaces.map((workspace) => workspace.name)].some((text) =>
      text?.toLowerCase().includes(q.trim().toLowerCase()),
    );
  const actions = (
    <>
      <Button icon={Bot} onClick={() => show(<AddServiceAccount />)}>
        Add service account
      </Button>
      <InviteButton />
    </>
  );
  return (
    <TeamPage actions={actions}>
      <div className="row">
        <FilterField label="Filter by name, role or workspace" value={q} onChange={(q) => filter({ q })} />
        <Segments label="State" value={state} options={STATES} onChange={(state) => filter({ state })} />
      </div>
      <Card flush>
        <Loaded query={useMembers()}>{(members) => <Members members={members.filter(matches)} state={state} />}</Loaded>
      </Card>
    </TeamPage>
  );
}
