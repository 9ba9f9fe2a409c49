import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { plural, type Revision, type Session } from '#libs/contract';
import { useList } from '../../api/hooks.js';
import { usePaths, useViewer } from '../../shell/viewer.js';
import { Card, Checkbox, Empty, harnessName, Loaded, More, Table, Time, useFilters, Who } from '../../ui/index.js';

const RESUMABLE = ['idle', 'running', 'rescheduling'];

export function PinningSessions({ revision: { id, session_count: count } }: { revision: Revision }): ReactNode {
  const paths = usePaths();
  const [{ can }, [{ scope }, change]] = [useViewer(), useFilters({ scope: 'mine' })];
  const list = useList<Session>('/v1/sessions', { scope, workspace_revision_id: id, 'statuses[]': RESUMABLE });
  const hidden = list.data && !list.hasNextPage ? count - list.data.length : 0;
  const description = `${plural(count, 'session')} can resume on it${hidden > 0 ? `, including ${hidden} not shared with you` : ''}.`;
  const oversee = can('session.oversee') && (hidden > 0 || scope === 'all') && (
    <Checkbox
      label="Show everyone’s"
      hint="The audit log records this."
      checked={scope === 'all'}
      onChange={({ target }) => change({ scope: target.checked ? 'all' : 'mine' })}
    />
  );
  return (
    <Card flush title="Sessions that pin it" description={description} actions={oversee}>
      <Loaded
        query={list}
        empty={<Empty title={count > 0 ? 'None is yours or shared with you' : 'No session pins it'} />}
      >
        {(sessions) => (
          <Table
            label="Sessions that pin it"
            rows={sessions}
            keyOf={(session) => session.id}
            columns={[
              {
                name: 'Session',
                cell: (session) => (
                  <Link className="truncate" to={paths.session(session.id)}>
                    {session.title ?? 'Untitled session'}
                  </Link>
                ),
              },
              { name: 'Owner', cell: ({ owner }) => <Who email={owner.email} /> },
              { name: 'Agent', minor: true, cell: ({ harness }) => harnessName(harness) },
              { name: 'Active', cell: ({ last_active_at }) => <Time at={last_active_at} /> },
            ]}
          />
        )}
      </Loaded>
      <More list={list} />
    </Card>
  );
}
