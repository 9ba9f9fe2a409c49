import { CircleStop, Inbox } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { route, shortId, type Environment, type Session, type Work } from '#libs/contract';
import { useApi, useList } from '../api/hooks.js';
import { usePaths } from '../shell/viewer.js';
import { Badge, Button, Card, Checkbox, Confirm, Empty, Loaded, More, Table, Time, useShow } from '../ui/index.js';
import { environmentRoute, EVERY_MS } from './environments.js';

const STATES: Record<Work['state'], ReactNode> = {
  queued: <Badge>Queued</Badge>,
  starting: (
    <Badge tone="accent" live>
      Starting
    </Badge>
  ),
  active: (
    <Badge tone="success" live>
      Running
    </Badge>
  ),
  stopping: <Badge tone="warning">Stopping</Badge>,
  stopped: <Badge>Ended</Badge>,
};

const FAILURES: Record<NonNullable<Work['failure']>, string> = {
  workdir_not_found: 'Its working directory is not on the runner’s machine.',
  workdir_not_allowed: 'Its working directory is outside the folders that the runner allows.',
  memory_folder_taken: 'The folder for one of its stores exists already.',
  memory_unavailable: 'One of its stores could not be mounted.',
  session_token_missing: 'The runner got no token for the session.',
  lease_lost: 'Its runner stopped answering.',
};

export function WorkItems({ environment }: { environment: Environment }): ReactNode {
  const list = useList<Work>(`${environmentRoute(environment)}/work`, undefined, { every: EVERY_MS });
  const empty = (
    <Empty icon={Inbox} title="No work yet">
      An item is queued when a hosted session here needs a runner.
    </Empty>
  );
  return (
    <Card flush title="Work">
      <Loaded query={list} empty={empty}>
        {(items) => <Items items={items} />}
      </Loaded>
      <More list={list} />
    </Card>
  );
}

function Items({ items }: { items: Work[] }): ReactNode {
  const [paths, show] = [usePaths(), useShow()];
  // One request names the newest sessions that the viewer may see. Any other goes by its id.
  const { data: sessions } = useList<Session>('/v1/sessions', { kind: 'hosted', limit: 100 }, { every: 6 * EVERY_MS });
  const titleOf = ({ data: { id } }: Work): string =>
    sessions?.find((one) => one.id === id)?.title ?? `Session ${shortId(id)}`;
  const name = (item: Work): ReactNode => (
    <>
      <Link className="truncate" to={paths.session(item.data.id)}>
        {titleOf(item)}
      </Link>
      {item.failure && <small className="muted">{FAILURES[item.failure]}</small>}
    </>
  );
  const stop = (item: Work): ReactNode =>
    item.state !== 'stopped' && (
      <Button
        variant="quiet"
        icon={CircleStop}
        aria-label={`Stop ${titleOf(item)}`}
        onClick={() => show(<StopDialog item={item} />)}
      >
        Stop
      </Button>
    );
  return (
    <Table
      label="Work"
      rows={items}
      keyOf={({ id }) => id}
      columns={[
        { name: 'Session', cell: name },
        {
          name: 'State',
          cell: ({ state, failure }) => (failure ? <Badge tone="danger">Failed</Badge> : STATES[state]),
        },
        { name: 'Created', cell: ({ created_at }) => <Time at={created_at} /> },
        { name: 'Last heartbeat', minor: true, cell: ({ latest_heartbeat_at: at }) => at && <Time at={at} /> },
        { cell: stop },
      ]}
    />
  );
}

function StopDialog({ item: { id, environment_id, state } }: { item: Work }): ReactNode {
  const api = useApi();
  const isHeld = state !== 'queued';
  return (
    <Confirm
      title="Stop this work?"
      description={`${isHeld ? 'At its next heartbeat the runner kills the shell, even in a command.' : 'It leaves the queue.'} A turn that is under way queues new work: to end that, interrupt the session.`}
      action="Stop"
      onSubmit={(values) =>
        api.post(route`/v1/environments/${environment_id}/work/${id}/stop`, { force: values.checked('force') })
      }
    >
      {isHeld && (
        <Checkbox
          name="force"
          label="Do not wait for the runner"
          hint="For one that has hung."
          defaultChecked={state === 'stopping'}
        />
      )}
    </Confirm>
  );
}
