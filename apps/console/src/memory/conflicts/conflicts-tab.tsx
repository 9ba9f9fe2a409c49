import { CircleCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { MemoryConflict } from '#libs/contract';
import { useList } from '../../api/hooks.js';
import { usePaths } from '../../shell/viewer.js';
import { Card, Empty, Loaded, More, Table, Time, Who, type Column } from '../../ui/index.js';
import shared from '../memory.module.css';
import { storeUrl, useStoreId } from '../store.js';
import { reasonFor } from './reason.js';

const ABOUT = 'A write that loses a race is kept here, until someone decides what becomes of it.';

export function ConflictsTab(): ReactNode {
  const [store, paths] = [useStoreId(), usePaths()];
  const conflicts = useList<MemoryConflict>(`${storeUrl(store)}/conflicts`);
  const columns: Column<MemoryConflict>[] = [
    { name: 'Memory', cell: ({ id, path }) => <Link to={paths.conflict(store, id)}>{path.slice(1)}</Link> },
    { name: 'Why', cell: (conflict) => <span className="muted">{reasonFor(conflict)}</span> },
    { name: 'Written by', cell: ({ author }) => <Who email={author.email} /> },
    { name: 'Refused', cell: ({ created_at }) => <Time at={created_at} /> },
  ];
  return (
    <div className={shared.pane}>
      <Loaded
        query={conflicts}
        empty={
          <Empty icon={CircleCheck} title="No open conflicts">
            {ABOUT}
          </Empty>
        }
      >
        {(rows) => (
          <>
            <p className="muted">{ABOUT}</p>
            <Card flush>
              <Table label="Conflicts" rows={rows} columns={columns} keyOf={({ id }) => id} />
              <More list={conflicts} />
            </Card>
          </>
        )}
      </Loaded>
    </div>
  );
}
