import { Plus, Server } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Environment } from '#libs/contract';
import { useList } from '../api/hooks.js';
import { usePaths, useViewer, useWorkspaceFlag } from '../shell/viewer.js';
import {
  Button,
  Card,
  Checkbox,
  Command,
  commandLine,
  Empty,
  Loaded,
  More,
  Page,
  Table,
  useFilters,
  useShow,
  Who,
} from '../ui/index.js';
import { Access, Presence } from './badges.js';
import { CreateDialog } from './dialogs.js';
import { EnvironmentMenu } from './environment-menu.js';
import { EVERY_MS, useActivity } from './environments.js';

export function RunnersPage(): ReactNode {
  const [{ can }, show, workspace] = [useViewer(), useShow(), useWorkspaceFlag()];
  const [{ archived }, change] = useFilters({ archived: '' });
  const list = useList<Environment>(
    '/v1/environments',
    { include_archived: archived === 'true' },
    { every: EVERY_MS, keep: true },
  );
  const empty = (
    <Empty icon={Server} title="No environments yet">
      Your personal one appears when you first start a runner or a hosted session.
    </Empty>
  );
  return (
    <Page
      title="Runners"
      description="A runner executes the shell and file tools of hosted sessions, on a machine of yours."
      actions={
        can('session.use') && (
          <Button variant="primary" icon={Plus} onClick={() => show(<CreateDialog />)}>
            New environment
          </Button>
        )
      }
    >
      <Card
        flush
        title="Environments"
        description="Each is a queue of work, and the runners that take it."
        actions={
          <Checkbox
            label="Show archived"
            checked={archived === 'true'}
            onChange={({ target }) => change({ archived: target.checked ? 'true' : '' })}
          />
        }
      >
        <Loaded query={list} empty={empty}>
          {(environments) => <Environments environments={environments} />}
        </Loaded>
        <More list={list} />
      </Card>
      <Card
        title="Run one on this machine"
        description="It serves your personal environment. Its shell has all the rights of your user."
      >
        <Command>{commandLine('runner', ...workspace)}</Command>
      </Card>
    </Page>
  );
}

function Environments({ environments }: { environments: Environment[] }): ReactNode {
  const [paths, { data: activity }] = [usePaths(), useActivity()];
  const activityOf = ({ id }: Environment) => activity?.find(({ environment_id }) => environment_id === id);
  const name = (environment: Environment): ReactNode => (
    <>
      <Link to={`${paths.runners}/${environment.id}`}>{environment.name}</Link> <Access environment={environment} />
      {environment.description && <small className="truncate muted">{environment.description}</small>}
    </>
  );
  return (
    <Table
      label="Environments"
      rows={environments}
      keyOf={({ id }) => id}
      columns={[
        { name: 'Environment', cell: name },
        { name: 'Owner', cell: ({ owner }) => <Who email={owner.email} /> },
        { name: 'Runners', cell: (one) => <Presence activity={activityOf(one)} /> },
        { name: 'Running', numeric: true, cell: (one) => activityOf(one)?.running },
        { name: 'Queued', numeric: true, cell: (one) => activityOf(one)?.queued },
        { cell: (one) => <EnvironmentMenu environment={one} /> },
      ]}
    />
  );
}
