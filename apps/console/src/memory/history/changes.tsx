import { History } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { MemoryVersion } from '#libs/contract';
import { useList } from '../../api/hooks.js';
import { usePaths } from '../../shell/viewer.js';
import {
  Badge,
  Card,
  Empty,
  Loaded,
  More,
  Segments,
  Table,
  Time,
  useFilters,
  Who,
  type Column,
} from '../../ui/index.js';
import shared from '../memory.module.css';
import { storeUrl, useStore, useStoreId } from '../store.js';
import { describeChange } from './versions.js';

const TONES = { created: 'success', modified: 'neutral', deleted: 'danger' } as const;
const KINDS = [
  { value: 'all', name: 'All' },
  { value: 'created', name: 'Created' },
  { value: 'modified', name: 'Edited' },
  { value: 'deleted', name: 'Deleted' },
];

export function ChangesTab(): ReactNode {
  const [{ kind }, setFilters] = useFilters({ kind: 'all' });
  return (
    <div className={shared.pane}>
      <div className="row">
        <Segments
          label="Kind of change"
          options={KINDS}
          value={kind}
          onChange={(chosen) => setFilters({ kind: chosen })}
        />
      </div>
      <Changes operation={kind === 'all' ? undefined : kind} limit={50} />
    </div>
  );
}

/** Beside the tree, until a memory is chosen. */
export function RecentChanges(): ReactNode {
  const description = useStore().data?.description;
  return (
    <>
      {description && <p className="muted">{description}</p>}
      <Changes title="Recent changes" limit={10} />
    </>
  );
}

function Changes({ title, ...query }: { title?: string; operation?: string; limit: number }): ReactNode {
  const [store, paths] = [useStoreId(), usePaths()];
  const changes = useList<MemoryVersion>(`${storeUrl(store)}/memory_versions`, query);
  const addressOf = ({ operation, memory_id, id }: MemoryVersion): string =>
    operation === 'deleted' ? paths.memory(store, memory_id) : paths.version(store, memory_id, id);
  const columns: Column<MemoryVersion>[] = [
    {
      name: 'Memory',
      cell: (version) => <Link to={addressOf(version)}>{version.path?.slice(1) ?? 'A redacted version'}</Link>,
    },
    { name: 'Change', cell: (version) => <Badge tone={TONES[version.operation]}>{describeChange(version)}</Badge> },
    { name: 'By', cell: ({ author }) => <Who email={author.email} /> },
    {
      name: 'When',
      cell: ({ created_at }) => (
        <span className="muted">
          <Time at={created_at} />
        </span>
      ),
    },
  ];
  return (
    <Loaded query={changes} empty={<Empty icon={History} title="No such changes yet" />}>
      {(rows) => (
        <Card title={title} flush>
          <Table label="Changes" rows={rows} columns={columns} keyOf={({ id }) => id} />
          <More list={changes} />
        </Card>
      )}
    </Loaded>
  );
}
