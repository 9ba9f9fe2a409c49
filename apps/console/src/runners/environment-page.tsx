import { KeyRound, Lock, Server } from 'lucide-react';
import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { plural, type Environment, type EnvironmentActivity } from '#libs/contract';
import { useGet } from '../api/hooks.js';
import { usePaths, useViewer } from '../shell/viewer.js';
import { Button, Card, Empty, Facts, Loaded, Page, Table, Time, useShow, Who } from '../ui/index.js';
import { Access, Presence } from './badges.js';
import { EnvironmentMenu } from './environment-menu.js';
import { environmentRoute, useActivity, useRights } from './environments.js';
import { KeyDialog } from './key-dialog.js';
import { WorkItems } from './work-items.js';

export function EnvironmentPage(): ReactNode {
  const { id = '' } = useParams();
  const query = useGet<Environment>(environmentRoute({ id }));
  const known = query.data;
  return (
    <Page
      title={known?.name ?? 'Environment'}
      status={known && <Access environment={known} />}
      description={known?.description}
      trail={[{ name: 'Runners', to: usePaths().runners }]}
      actions={known && <EnvironmentMenu environment={known} />}
    >
      <Loaded query={query}>{(environment) => <Details environment={environment} />}</Loaded>
    </Page>
  );
}

function Details({ environment }: { environment: Environment }): ReactNode {
  const [{ can }, show, { mayServe }] = [useViewer(), useShow(), useRights(environment)];
  const query = useActivity();
  const activity = query.data?.find(({ environment_id }) => environment_id === environment.id);
  const newKey = mayServe && can('key.manage') && !environment.archived_at && (
    <Button variant="primary" icon={KeyRound} onClick={() => show(<KeyDialog environment={environment} />)}>
      New runner key
    </Button>
  );
  return (
    <>
      <Card>
        <Facts
          facts={{
            Owner: <Who email={environment.owner.email} />,
            Runners: activity && <Presence activity={activity} />,
            Queue: activity && <Queue {...activity} />,
            Id: <code>{environment.id}</code>,
          }}
        />
      </Card>
      {mayServe ? (
        <>
          <Card flush title="Runners" description="Seen asking for work in the last 30 seconds." actions={newKey}>
            <Loaded query={query}>{() => <Runners runners={activity?.runners ?? []} />}</Loaded>
          </Card>
          <WorkItems environment={environment} />
        </>
      ) : (
        <Empty icon={Lock} title="Its runners and work are not shown to you">
          They are for its owner and, if it is shared, for admins.
        </Empty>
      )}
    </>
  );
}

function Queue({ running, queued, oldest_queued_at: oldest }: EnvironmentActivity): ReactNode {
  return (
    <>
      {plural(running, 'session')} running, {queued} waiting
      {oldest && (
        <>
          {' '}
          (the oldest was queued <Time at={oldest} />)
        </>
      )}
    </>
  );
}

function Runners({ runners }: Pick<EnvironmentActivity, 'runners'>): ReactNode {
  if (runners.length === 0) {
    return (
      <Empty icon={Server} title="No runner is asking for work">
        A new key comes with the command that starts one.
      </Empty>
    );
  }
  return (
    <Table
      label="Runners"
      rows={runners}
      keyOf={({ name, seen_at }) => name ?? seen_at}
      columns={[
        { name: 'Runner', cell: ({ name }) => <code>{name ?? 'Unnamed'}</code> },
        {
          name: 'Takes',
          cell: ({ runner_id: id }) => (
            <span className="truncate">{id ? `Sessions for ${id}` : 'Sessions that name no runner'}</span>
          ),
        },
        { name: 'Seen', cell: ({ seen_at }) => <Time at={seen_at} /> },
      ]}
    />
  );
}
