import { BookOpen } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { MemoryReceipt, ReceiptVia } from '#libs/contract';
import { useList } from '../../api/hooks.js';
import { useStores } from '../../api/lookups.js';
import { Markdown } from '../../content/markdown.js';
import { usePaths } from '../../shell/viewer.js';
import { Badge, Card, Empty, Loaded, More, Table, Time, type Column } from '../../ui/index.js';
import { apiPathOf } from '../session.js';
import { HandoffLine } from '../transcript/row-view.js';
import { useLogView, useOpened } from './context.js';
import { Pane } from './pane.js';

const WAYS: Record<ReceiptVia, string> = {
  briefing: 'In its briefing',
  opening_search: 'Found for its first prompt',
  search_memory: 'A passage, by a search',
  read_memory: 'Read in full',
  list_memories: 'The title, in a list',
  diff_memory: 'In a diff',
  read_conflict: 'In a conflict',
};

export function ToldTab(): ReactNode {
  const { rows } = useLogView();
  const handoffs = rows.filter((row) => row.kind === 'handoff');
  const briefing = rows.filter((row) => row.kind === 'aside').findLast(({ about }) => about === 'briefing');
  return (
    <Pane label="What it was told">
      {handoffs.length > 0 && (
        <Card title="Handoffs">
          {handoffs.map((row) => (
            <HandoffLine key={row.id} {...row} />
          ))}
        </Card>
      )}
      <Receipts />
      {briefing && (
        <Card title="Briefing">
          <Markdown>{briefing.text}</Markdown>
        </Card>
      )}
    </Pane>
  );
}

function Receipts(): ReactNode {
  const [paths, stores] = [usePaths(), useStores().data];
  const receipts = useList<MemoryReceipt>(`${apiPathOf(useOpened().session)}/receipts`);
  const columns: Column<MemoryReceipt>[] = [
    {
      name: 'Memory',
      cell: ({ memory_store_id: store, memory_id: memory, version_id: version, path, current }) => (
        <>
          <Link to={paths.version(store, memory, version)}>{path ?? 'A version that is no longer kept'}</Link>{' '}
          {!current && <Badge tone="warning">Changed since</Badge>}
        </>
      ),
    },
    { name: 'Store', cell: ({ memory_store_id: store }) => stores?.find(({ id }) => id === store)?.name },
    { name: 'How', cell: ({ via }) => WAYS[via] },
    { name: 'Last given', cell: ({ last_at: at }) => <Time at={at} /> },
  ];
  const empty = (
    <Empty icon={BookOpen} title="It was given no memory">
      What it read as files, in a mounted or synced folder, is not known here.
    </Empty>
  );
  return (
    <Card flush title="Memories" description="The exact versions that the server sent it.">
      <Loaded query={receipts} empty={empty}>
        {(rows) => (
          <Table label="Memories given" {...{ rows, columns }} keyOf={({ version_id: id, via }) => id + via} />
        )}
      </Loaded>
      <More list={receipts} />
    </Card>
  );
}
