import { Link2, Mail, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { route, type Invitation } from '#libs/contract';
import { useAll, useApi } from '../api/hooks.js';
import { ActionsMenu, Card, Confirm, Empty, Loaded, MenuItem, Table, Time, useShow, type Column } from '../ui/index.js';
import { ROLES, WorkspaceNames } from './access.js';
import { HowToJoin, InviteButton } from './invite.js';
import { Lead } from './parts.js';
import { TeamPage } from './team-page.js';

function InvitationMenu({ invitation }: { invitation: Invitation }): ReactNode {
  const [api, show] = [useApi(), useShow()];
  const confirm = (
    <Confirm
      title={`Revoke the invitation of ${invitation.email}?`}
      description="It will no longer let them in. A group rule still may."
      action="Revoke"
      onSubmit={() => api.delete(route`/v1/invitations/${invitation.id}`)}
    />
  );
  return (
    <ActionsMenu of={invitation.email}>
      <MenuItem icon={Link2} onSelect={() => show(<HowToJoin invitation={invitation} />)}>
        Show how to join
      </MenuItem>
      <MenuItem icon={X} danger onSelect={() => show(confirm)}>
        Revoke
      </MenuItem>
    </ActionsMenu>
  );
}

const COLUMNS: Column<Invitation>[] = [
  {
    name: 'Email',
    cell: ({ email, role }) => (
      <Lead mark={<Mail />} name={email}>
        {!role && 'A member, who keeps their account at a new provider'}
      </Lead>
    ),
  },
  { name: 'Role', cell: ({ role }) => role && ROLES[role].name },
  { name: 'Workspaces', cell: (invitation) => invitation.role && <WorkspaceNames {...invitation} /> },
  { name: 'Invited', cell: ({ created_at }) => <Time at={created_at} />, minor: true },
  { name: 'Expires', cell: ({ expires_at }) => <Time at={expires_at} /> },
  { cell: (invitation) => <InvitationMenu invitation={invitation} /> },
];

export function InvitationsPage(): ReactNode {
  const empty = (
    <Empty icon={Mail} title="No open invitations">
      An invitation is listed here until its person signs in.
    </Empty>
  );
  return (
    <TeamPage actions={<InviteButton />}>
      <Card flush>
        <Loaded query={useAll<Invitation>('/v1/invitations')} empty={empty}>
          {(rows) => <Table label="Invitations" rows={rows} keyOf={({ id }) => id} columns={COLUMNS} />}
        </Loaded>
      </Card>
    </TeamPage>
  );
}
