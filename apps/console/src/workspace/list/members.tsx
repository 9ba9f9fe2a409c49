import { UserMinus, UserPlus, Users } from 'lucide-react';
import type { ReactNode } from 'react';
import { route, type Member, type Workspace } from '#libs/contract';
import { useAll, useApi } from '../../api/hooks.js';
import { useViewer } from '../../shell/viewer.js';
import { ROLES } from '../../team/access.js';
import {
  Button,
  Card,
  Confirm,
  Empty,
  FormDialog,
  IconButton,
  Loaded,
  Select,
  Table,
  useShow,
  Who,
} from '../../ui/index.js';
import { workspaceRoute } from '../queries.js';

type Props = { workspace: Workspace };

const byEmail = (members: Member[]): Member[] => members.toSorted((a, b) => a.email.localeCompare(b.email));

export function Members({ workspace }: Props): ReactNode {
  const [{ can }, show] = [useViewer(), useShow()];
  const query = useAll<Member>(`${workspaceRoute(workspace)}/members`);
  const isAdmin = can('tenant.administer');
  const takeOut = (member: Member): ReactNode => (
    <IconButton
      icon={UserMinus}
      label={`Remove ${member.email}`}
      onClick={() => show(<RemoveDialog {...{ workspace, member }} />)}
    />
  );
  return (
    <Card
      flush
      title="Members"
      actions={
        isAdmin && (
          <Button icon={UserPlus} onClick={() => show(<AddDialog workspace={workspace} />)}>
            Add member
          </Button>
        )
      }
    >
      <Loaded query={query} empty={<Empty icon={Users} title="Nobody is in this workspace" />}>
        {(members) => (
          <Table
            label="Members"
            rows={byEmail(members)}
            keyOf={({ id }) => id}
            columns={[
              { name: 'Member', cell: ({ email }) => <Who email={email} /> },
              { name: 'Role', cell: ({ role }) => (role ? ROLES[role].name : 'No role') },
              { cell: (member) => isAdmin && takeOut(member) },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}

function AddDialog({ workspace }: Props): ReactNode {
  const api = useApi();
  const query = useAll<Member>('/v1/members');
  const others = byEmail(query.data ?? []).filter(
    ({ workspaces }) => !workspaces.some(({ id }) => id === workspace.id),
  );
  return (
    <FormDialog
      title={`Add a member to ${workspace.name}`}
      description="They get its memory, and the sessions and handoffs that are shared with it."
      action="Add"
      disabled={others.length === 0}
      onSubmit={(values) => api.post(`${workspaceRoute(workspace)}/members`, { member: values.text('member') })}
    >
      <Loaded query={query}>
        {() =>
          others.length > 0 ? (
            <Select
              label="Member"
              name="member"
              options={others.map(({ id, email }) => ({ value: id, name: email }))}
            />
          ) : (
            <p>Everyone in the tenant is in it already.</p>
          )
        }
      </Loaded>
    </FormDialog>
  );
}

function RemoveDialog({ workspace, member }: Props & { member: Member }): ReactNode {
  const { api, me } = useViewer();
  const isMe = member.id === me.member.id;
  return (
    <Confirm
      title={isMe ? `Leave ${workspace.name}?` : `Remove ${member.email} from ${workspace.name}?`}
      description={`${isMe ? 'You' : 'They'} lose access to its sessions, memory and handoffs at once. Nothing is deleted.`}
      action={isMe ? 'Leave' : 'Remove'}
      onSubmit={() => api.delete(workspaceRoute(workspace) + route`/members/${member.id}`)}
    />
  );
}
