import { Send } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { route, type MemoryReceipt } from '#libs/contract';
import { useList } from '../../api/hooks.js';
import { usePaths, useViewer } from '../../shell/viewer.js';
import {
  Card,
  Checkbox,
  Empty,
  harnessName,
  Loaded,
  More,
  Table,
  Time,
  useFilters,
  type Column,
} from '../../ui/index.js';
import { useMemoryContext } from '../history/versions.js';

const WAYS: Record<MemoryReceipt['via'], string> = {
  briefing: 'In its briefing',
  opening_search: 'Found at its start',
  search_memory: 'As a search hit',
  read_memory: 'Read in full',
  list_memories: 'Its title, in a list',
  diff_memory: 'As a diff',
  read_conflict: 'In a conflict',
};

function useColumns(): Column<MemoryReceipt>[] {
  const paths = usePaths();
  return [
    {
      name: 'Session',
      cell: ({ session }) => (
        <>
          <Link to={paths.session(session.id)}>{session.title ?? 'Untitled session'}</Link>
          <small className="muted truncate">
            {harnessName(session.harness)} · {session.owner.email}
          </small>
        </>
      ),
    },
    { name: 'How', cell: ({ via }) => WAYS[via] },
    {
      name: 'Version',
      cell: (told) => (
        <Link to={paths.version(told.memory_store_id, told.memory_id, told.version_id)}>
          {told.current ? 'Current' : 'Earlier'}
        </Link>
      ),
    },
    { name: 'Told', cell: ({ last_at }) => <Time at={last_at} /> },
  ];
}

export function RecipientsTab(): ReactNode {
  const [{ can }, { latest }, columns] = [useViewer(), useMemoryContext(), useColumns()];
  const [{ scope }, setFilters] = useFilters({ scope: 'mine' });
  const receipts = useList<MemoryReceipt>(route`/v1/memories/${latest.memory_id}/receipts`, { scope });
  const none = (
    <Empty icon={Send} title="No session that you can see was told this">
      Reading it as a file, or through the API or the CLI, leaves no receipt.
    </Empty>
  );
  return (
    <>
      <p className="muted">
        The sessions that it was sent to, of {scope === 'all' ? 'all members' : 'your own and those shared with you'}.
      </p>
      {can('tenant.administer') && (
        <Checkbox
          label="Include private sessions"
          hint="Looking is recorded in the audit log."
          checked={scope === 'all'}
          onChange={({ target }) => setFilters({ scope: target.checked ? 'all' : 'mine' })}
        />
      )}
      <Loaded query={receipts} empty={none}>
        {(rows) => (
          <Card flush>
            <Table
              label="Recipients"
              rows={rows}
              columns={columns}
              keyOf={({ session, version_id, via }) => session.id + version_id + via}
            />
            <More list={receipts} />
          </Card>
        )}
      </Loaded>
    </>
  );
}
