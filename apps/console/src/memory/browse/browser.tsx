import { BookOpen } from 'lucide-react';
import { useDeferredValue, type ReactNode } from 'react';
import { Outlet, useParams } from 'react-router';
import { Empty, FilterField, Loaded, useFilters } from '../../ui/index.js';
import shared from '../memory.module.css';
import { useOutline } from '../store.js';
import styles from './browse.module.css';
import { Tree } from './tree.js';

/** The tree beside what is chosen in it. A phone shows one or the other. */
export function Browser(): ReactNode {
  const [outline, { memory }] = [useOutline(), useParams()];
  const [{ q }, setFilters] = useFilters({ q: '' });
  const filter = useDeferredValue(q.trim());
  if (!memory && outline.data?.length === 0) {
    return (
      <Empty icon={BookOpen} title="No memories yet">
        Agents write here as they learn, and so can members. Any that were deleted are under Changes.
      </Empty>
    );
  }
  return (
    <div className={styles.browser} data-chosen={memory !== undefined}>
      <div className={styles.side}>
        <FilterField label="Filter by path or title" value={q} onChange={(text) => setFilters({ q: text })} />
        <Loaded query={outline}>{(memories) => <Tree memories={memories} filter={filter} />}</Loaded>
      </div>
      <div key={memory} className={shared.pane}>
        <Outlet />
      </div>
    </div>
  );
}
