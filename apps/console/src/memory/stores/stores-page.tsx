import { BookOpen, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { plural, type MemoryStore } from '#libs/contract';
import { useAll } from '../../api/hooks.js';
import { usePaths, useViewer } from '../../shell/viewer.js';
import {
  Badge,
  Button,
  Card,
  Empty,
  FilterField,
  formatCount,
  Loaded,
  Page,
  useFilters,
  useShow,
} from '../../ui/index.js';
import { useConflictCounts } from '../store.js';
import { StoreActions, StoreDialog } from './store-actions.js';
import styles from './stores.module.css';

const GROUPS = [
  { key: 'workspace', title: 'Team', description: 'In every session’s briefing.' },
  { key: 'project', title: 'Projects', description: 'In the briefings of sessions in that repository.' },
  { key: 'custom', title: 'Other stores', description: 'Searched by agents, and in no briefing.' },
  { key: 'archived', title: 'Archived', description: 'Kept to be read.' },
];

export function StoresPage(): ReactNode {
  const [{ can }, show] = [useViewer(), useShow()];
  const [{ q }, setFilters] = useFilters({ q: '' });
  const stores = useAll<MemoryStore>('/v1/memory_stores', { include_archived: true });
  const matches = ({ name, description }: MemoryStore): boolean =>
    `${name} ${description}`.toLowerCase().includes(q.trim().toLowerCase());
  return (
    <Page
      title="Memory"
      description="What the team and its agents know, as Markdown notes with their history."
      actions={
        <>
          <FilterField label="Filter stores" value={q} onChange={(text) => setFilters({ q: text })} />
          {can('memory.write') && (
            <Button icon={Plus} onClick={() => show(<StoreDialog />)}>
              New store
            </Button>
          )}
        </>
      }
    >
      <Loaded query={stores}>{(all) => <Groups stores={all.filter(matches)} />}</Loaded>
    </Page>
  );
}

function Groups({ stores }: { stores: MemoryStore[] }): ReactNode {
  const conflicts = useConflictCounts();
  if (stores.length === 0) return <Empty icon={BookOpen} title="No store matches" />;
  const sorted = stores.toSorted((a, b) => a.name.localeCompare(b.name));
  return GROUPS.map(({ key, title, description }) => {
    const members = sorted.filter(({ kind, archived_at }) => key === (archived_at ? 'archived' : kind));
    if (members.length === 0) return null;
    return (
      <section key={key} className={styles.group}>
        <div className="row">
          <h2>{title}</h2>
          <span className="muted">{description}</span>
        </div>
        <Card flush>
          <ul>
            {members.map((store) => (
              <StoreRow key={store.id} store={store} conflicts={conflicts.get(store.id)} />
            ))}
          </ul>
        </Card>
      </section>
    );
  });
}

function StoreRow({ store, conflicts }: { store: MemoryStore; conflicts: number | undefined }): ReactNode {
  const paths = usePaths();
  return (
    <li className={styles.store}>
      <div className={styles.name}>
        <Link to={paths.store(store.id)}>{store.name}</Link>
        <span className="muted truncate">{store.description}</span>
      </div>
      {conflicts && (
        <Link to={paths.conflicts(store.id)}>
          <Badge tone="warning">{plural(conflicts, 'open conflict')}</Badge>
        </Link>
      )}
      <span className={styles.count}>
        {formatCount(store.memory_count)} {store.memory_count === 1 ? 'memory' : 'memories'}
      </span>
      <span className={styles.menu}>
        <StoreActions store={store} />
      </span>
    </li>
  );
}
