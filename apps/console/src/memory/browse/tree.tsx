import { defaultRangeExtractor, useVirtualizer } from '@tanstack/react-virtual';
import { ChevronDown, ChevronRight, FileText, Pin, TriangleAlert } from 'lucide-react';
import { useEffect, useEffectEvent, useId, useMemo, useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import { Link, useLocation, useNavigate, useParams } from 'react-router';
import type { OutlineEntry } from '#libs/contract';
import { usePaths } from '../../shell/viewer.js';
import { formatCount } from '../../ui/index.js';
import { useStaleMarks, useStoreId } from '../store.js';
import styles from './browse.module.css';
import { rowsOf, treeOf, type Row } from './rows.js';

const ROW_HEIGHT = 30;
const PAGE_ROWS = 15;
/** A store of up to this many memories starts with every folder open. */
const FEW = 40;

interface TreeProps {
  memories: OutlineEntry[];
  filter: string;
}

function useRows({ memories, filter }: TreeProps, chosen: string | undefined): [Row[], (row: Row) => void] {
  const [toggled, setToggled] = useState(new Map<string, boolean>());
  const [shown, setShown] = useState({ chosen, filter });
  if (shown.chosen !== chosen || shown.filter !== filter) {
    setShown({ chosen, filter });
    const above = [...(chosen ?? '').matchAll(/\//g)].map(
      ({ index, input }) => [input.slice(0, index + 1), true] as const,
    );
    setToggled(new Map([...(shown.filter === filter ? toggled : []), ...above]));
  }
  const tree = useMemo(() => treeOf(memories, filter), [memories, filter]);
  const allOpen = filter !== '' || memories.length <= FEW;
  const rows = useMemo(
    () => rowsOf(tree, (path) => toggled.get(path) ?? (allOpen || Boolean(chosen?.startsWith(path)))),
    [tree, toggled, allOpen, chosen],
  );
  return [rows, ({ path, isOpen }) => setToggled(new Map(toggled).set(path, !isOpen))];
}

/** The row that a key leads to. A letter leads to the next name that starts with it. */
function rowAfter(key: string, rows: Row[], at: number): Row | undefined {
  const steps: Record<string, number> = {
    ArrowDown: 1,
    ArrowUp: -1,
    PageDown: PAGE_ROWS,
    PageUp: -PAGE_ROWS,
    End: Infinity,
    Home: -Infinity,
  };
  const step = key === 'ArrowRight' && rows[at]?.isOpen ? 1 : steps[key];
  if (step) return rows[Math.max(0, Math.min(at + step, rows.length - 1))];
  if (key === 'ArrowLeft') return rows.find(({ path }) => path === rows[at]?.parent);
  if (key.length > 1) return undefined;
  return [...rows.slice(at + 1), ...rows].find(({ name }) => name.toLowerCase().startsWith(key.toLowerCase()));
}

/** Only the rows in view are drawn, so the focus stays on the tree, which names the row that it is on. */
export function Tree(props: TreeProps): ReactNode {
  const [id, store, paths, navigate, stale] = [useId(), useStoreId(), usePaths(), useNavigate(), useStaleMarks()];
  const [{ memory: chosenId }, { search }] = [useParams(), useLocation()];
  const chosen = props.memories.find((memory) => memory.id === chosenId)?.path;
  const [rows, toggle] = useRows(props, chosen);
  const [cursor, setCursor] = useState<{ path: string; chosen: string | undefined }>();
  const cursorPath = cursor && cursor.chosen === chosen ? cursor.path : chosen;
  const at = Math.max(
    0,
    rows.findIndex(({ path }) => path === cursorPath),
  );
  const scroller = useRef<HTMLDivElement>(null);
  // oxlint-disable-next-line react/incompatible-library -- the React compiler is not used
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 10,
    rangeExtractor: (range) => [...new Set([...defaultRangeExtractor(range), at])].toSorted((a, b) => a - b),
  });
  const reveal = useEffectEvent(() => list.scrollToIndex(at));
  useEffect(() => reveal(), [cursorPath, props.filter]);
  const addressOf = (memory: OutlineEntry): string => paths.memory(store, memory.id) + search;

  function onKeyDown(event: KeyboardEvent): void {
    const [{ key }, row] = [event, rows[at]];
    if (!row || event.ctrlKey || event.metaKey || event.altKey) return;
    const [isPress, next] = [key === 'Enter' || key === ' ', rowAfter(key, rows, at)];
    if (row.memory && isPress) void navigate(addressOf(row.memory));
    else if (!row.memory && (isPress || key === (row.isOpen ? 'ArrowLeft' : 'ArrowRight'))) toggle(row);
    else if (next) setCursor({ path: next.path, chosen });
    else return;
    event.preventDefault();
  }

  if (rows.length === 0) return <p className={styles.nothing}>No path or title matches.</p>;
  return (
    <div
      ref={scroller}
      role="tree"
      aria-label="Memories"
      tabIndex={0}
      aria-activedescendant={`${id}-${at}`}
      className={styles.tree}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: list.getTotalSize() }}>
        {list.getVirtualItems().map(({ index, start }) => {
          const row = rows[index]!;
          const item = {
            id: `${id}-${index}`,
            role: 'treeitem',
            'aria-level': row.depth + 1,
            'aria-posinset': row.position,
            'aria-setsize': row.siblings,
            'aria-selected': row.path === chosen,
            'data-cursor': index === at,
            style: { top: start, height: ROW_HEIGHT, paddingLeft: 8 + row.depth * 14 },
          };
          return row.memory ? (
            <Link
              key={row.path}
              {...item}
              tabIndex={-1}
              to={addressOf(row.memory)}
              title={row.memory.title ?? row.name}
              onMouseDown={(event) => event.preventDefault()}
            >
              <MemoryLabel name={row.name} memory={row.memory} isStale={stale.has(row.memory.id)} />
            </Link>
          ) : (
            <div
              key={row.path}
              {...item}
              aria-expanded={row.isOpen}
              onClick={() => (toggle(row), setCursor({ path: row.path, chosen }))}
            >
              {row.isOpen ? <ChevronDown /> : <ChevronRight />}
              <span className="truncate">{row.name}</span>
              <small>{formatCount(row.count ?? 0)}</small>
            </div>
          );
        })}
      </div>
    </div>
  );
}

function MemoryLabel({ name, memory, isStale }: { name: string; memory: OutlineEntry; isStale: boolean }): ReactNode {
  const retired = (memory.superseded_by && 'superseded') || (memory.expired && 'expired');
  return (
    <>
      <FileText />
      <span className={retired ? 'truncate muted' : 'truncate'}>{name}</span>
      {retired && <small>{retired}</small>}
      {isStale && <TriangleAlert role="img" aria-label="Possibly stale" className={styles.stale} />}
      {memory.pinned && <Pin role="img" aria-label="Pinned" />}
    </>
  );
}
