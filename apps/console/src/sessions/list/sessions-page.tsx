import { MessagesSquare, Plus, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Session } from '#libs/contract';
import { useList } from '../../api/hooks.js';
import { usePaths, useViewer } from '../../shell/viewer.js';
import { Button, Empty, LinkButton, Loaded, More, Notice, Page, useFilters, useSettled } from '../../ui/index.js';
import { FilterBar, NO_FILTERS, type Filters } from './filters.js';
import { SessionList } from './session-list.js';

const REFRESH_MS = 5000;

export function SessionsPage(): ReactNode {
  const [filters, change] = useFilters<keyof Filters>({ ...NO_FILTERS, by: 'day' });
  const { scope, project, harness, state, archived } = filters;
  const title = useSettled(filters.title.trim());
  const isAudited = scope === 'all';
  const sessions = useList<Session>(
    '/v1/sessions',
    { title, scope, harness, state, project_id: project, include_archived: archived },
    { keep: true, every: !isAudited && REFRESH_MS },
  );
  const isFiltered = Object.entries(NO_FILTERS).some(([name, value]) => filters[name as keyof Filters] !== value);
  return (
    <Page title="Sessions" actions={<NewSessionButton />}>
      <FilterBar filters={filters} change={change} />
      {isAudited && <Notice>This includes private sessions. Listing and reading them goes into the audit log.</Notice>}
      <Loaded query={sessions} empty={isFiltered ? <NoMatch clear={() => change(NO_FILTERS)} /> : <NoSessions />}>
        {(found) => <SessionList sessions={found} by={filters.by} />}
      </Loaded>
      <More list={sessions} />
    </Page>
  );
}

function NewSessionButton(): ReactNode {
  const paths = usePaths();
  if (!useViewer().can('session.use')) return null;
  return (
    <LinkButton to={`${paths.sessions}/new`} variant="primary" icon={Plus}>
      New session
    </LinkButton>
  );
}

function NoMatch({ clear }: { clear: () => void }): ReactNode {
  return (
    <Empty icon={SearchX} title="No session matches" action={<Button onClick={clear}>Clear the filters</Button>} />
  );
}

function NoSessions(): ReactNode {
  const mayUse = useViewer().can('session.use');
  const connect = <LinkButton to={usePaths().connect}>Connect an agent</LinkButton>;
  return (
    <Empty icon={MessagesSquare} title="No sessions yet" action={mayUse && connect}>
      {mayUse
        ? 'A connected agent’s sessions appear here as they run.'
        : 'Sessions that are shared with you appear here.'}
    </Empty>
  );
}
