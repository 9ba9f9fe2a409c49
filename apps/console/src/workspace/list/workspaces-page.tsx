import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Member, Workspace } from '#libs/contract';
import { useAll } from '../../api/hooks.js';
import { useViewer } from '../../shell/viewer.js';
import { Badge, Button, Card, Loaded, Page, Table, Time, useShow, type Column } from '../../ui/index.js';
import { CreateDialog, pathOf } from './dialogs.js';
import { Patterns, useWorkspaces, WorkspaceMenu, WorkspaceStatus } from './parts.js';

export function WorkspacesPage(): ReactNode {
  const [{ can }, show] = [useViewer(), useShow()];
  return (
    <Page
      title="Workspaces"
      description="Each has its own members, projects, memory and secrets."
      actions={
        can('tenant.administer') && (
          <Button variant="primary" icon={Plus} onClick={() => show(<CreateDialog />)}>
            New workspace
          </Button>
        )
      }
    >
      <Loaded query={useWorkspaces()}>
        {(all) => (
          <>
            <InUse workspaces={all.filter(({ removed_at }) => !removed_at)} />
            <Removed workspaces={all.filter(({ removed_at }) => removed_at)} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

const NAME: Column<Workspace> = {
  name: 'Workspace',
  cell: (workspace) => (
    <>
      <Link to={pathOf(workspace)}>{workspace.name}</Link>{' '}
      {workspace.is_default && <WorkspaceStatus workspace={workspace} />}
      <small className="truncate muted">
        <Patterns workspace={workspace} />
      </small>
    </>
  ),
};
const MENU: Column<Workspace> = { cell: (workspace) => <WorkspaceMenu workspace={workspace} /> };

function InUse({ workspaces }: { workspaces: Workspace[] }): ReactNode {
  const { me } = useViewer();
  const { data: members } = useAll<Member>('/v1/members');
  const isIn = (who: Pick<Member, 'workspaces'>, { id }: Workspace): boolean =>
    who.workspaces.some((one) => one.id === id);
  return (
    <Card flush>
      <Table
        label="Workspaces"
        rows={workspaces}
        keyOf={({ id }) => id}
        columns={[
          NAME,
          {
            name: 'You',
            cell: (workspace) =>
              isIn(me, workspace) ? <Badge>Member</Badge> : <span className="muted">Not a member</span>,
          },
          {
            name: 'Members',
            numeric: true,
            cell: (workspace) => members?.filter((one) => isIn(one, workspace)).length,
          },
          { name: 'Created', minor: true, cell: ({ created_at }) => <Time at={created_at} /> },
          MENU,
        ]}
      />
    </Card>
  );
}

function Removed({ workspaces }: { workspaces: Workspace[] }): ReactNode {
  if (workspaces.length === 0) return null;
  return (
    <Card flush title="Removed" description="They take no new session, and keep what they hold until they are purged.">
      <Table
        label="Removed workspaces"
        rows={workspaces}
        keyOf={({ id }) => id}
        columns={[NAME, { name: 'Removed', cell: ({ removed_at: at }) => at && <Time at={at} /> }, MENU]}
      />
    </Card>
  );
}
