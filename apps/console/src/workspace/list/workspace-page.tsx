import { LogIn, Pencil, SlidersHorizontal } from 'lucide-react';
import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import type { Workspace } from '#libs/contract';
import { useAction, useGet } from '../../api/hooks.js';
import { pathsIn } from '../../paths.js';
import { useViewer } from '../../shell/viewer.js';
import { Button, Card, Facts, LinkButton, Loaded, Notice, Page, Time, useShow } from '../../ui/index.js';
import { workspaceRoute } from '../queries.js';
import { EditDialog, WORKSPACES } from './dialogs.js';
import { Members } from './members.js';
import { Patterns, WorkspaceMenu, WorkspaceStatus } from './parts.js';

type Props = { workspace: Workspace };

export function WorkspacePage(): ReactNode {
  const { id = '' } = useParams();
  const query = useGet<Workspace>(workspaceRoute({ id }));
  const { me, can } = useViewer();
  const known = query.data;
  const isInside = me.workspaces.some((one) => one.id === known?.id);
  const actions = known && can('tenant.administer') && (
    <>
      {isInside && (
        <LinkButton icon={SlidersHorizontal} to={pathsIn(known.name).settings}>
          Open its settings
        </LinkButton>
      )}
      <WorkspaceMenu workspace={known} />
    </>
  );
  return (
    <Page
      title={known?.name ?? 'Workspace'}
      status={known && <WorkspaceStatus workspace={known} />}
      trail={[{ name: 'Workspaces', to: WORKSPACES }]}
      actions={actions}
    >
      <Loaded query={query}>
        {(workspace) => (
          <>
            {workspace.removed_at ? (
              <Notice tone="warning">
                Removed <Time at={workspace.removed_at} />. It takes no new session, and keeps what it holds until it is
                purged.
              </Notice>
            ) : (
              !isInside && <Outside workspace={workspace} />
            )}
            <About workspace={workspace} />
            {!workspace.removed_at && <Members workspace={workspace} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Outside({ workspace }: Props): ReactNode {
  const { api, me } = useViewer();
  const join = useAction(() => api.post(`${workspaceRoute(workspace)}/members`, { member: me.member.id }));
  return (
    <Notice
      action={
        <Button icon={LogIn} busy={join.isPending} onClick={() => join.mutate()}>
          Join
        </Button>
      }
    >
      You are not in this workspace. Even an admin must join it to see its sessions, memory and settings.
    </Notice>
  );
}

function About({ workspace }: Props): ReactNode {
  const [{ can }, show] = [useViewer(), useShow()];
  const edit = (
    <Button icon={Pencil} onClick={() => show(<EditDialog workspace={workspace} />)}>
      Edit
    </Button>
  );
  return (
    <Card title="About" actions={can('tenant.administer') && !workspace.removed_at && edit}>
      <Facts
        facts={{
          Repositories: <Patterns workspace={workspace} />,
          Created: <Time at={workspace.created_at} />,
          Id: <code>{workspace.id}</code>,
        }}
      />
    </Card>
  );
}
