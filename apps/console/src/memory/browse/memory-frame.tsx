import { ChevronLeft } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, Outlet, useLocation, useParams } from 'react-router';
import type { Memory, MemoryVersion } from '#libs/contract';
import { usePaths } from '../../shell/viewer.js';
import { Badge, Failed, LinkButton, Loaded, Loading, Notice, Tabs } from '../../ui/index.js';
import { Byline } from '../byline.js';
import { useMemoryDraft } from '../edit/draft.js';
import { useVersions, type MemoryContext } from '../history/versions.js';
import shared from '../memory.module.css';
import { nameOf, useIsGone, useLinkTargets, useMemory, useStoreId } from '../store.js';
import styles from './browse.module.css';
import { MemoryActions } from './memory-actions.js';

/** Around the tabs of a memory. One that is deleted still has its history. */
export function MemoryFrame(): ReactNode {
  const [store, paths, { memory: id = '' }, { search }] = [useStoreId(), usePaths(), useParams(), useLocation()];
  const [query, versions, [draft]] = [useMemory(id), useVersions(id), useMemoryDraft(id)];
  const isDeleted = useIsGone(query);
  const memory = isDeleted ? undefined : query.data;
  const here = paths.memory(store, id);
  const tabs = [
    { name: 'Page', to: here + search, end: true },
    { name: 'History', to: `${here}/history${search}` },
    { name: 'Told to', to: `${here}/recipients${search}` },
  ];
  function content(all: MemoryVersion[]): ReactNode {
    const [latest] = all;
    if (!latest || !(memory || isDeleted))
      return query.error ? <Failed error={query.error} retry={query.refetch} /> : <Loading />;
    return (
      <>
        <Head memory={memory} latest={latest} />
        <Tabs label="Views of the memory" tabs={tabs} />
        <Outlet context={{ memory, latest, versions: all } satisfies MemoryContext} />
      </>
    );
  }
  return (
    <>
      <div className={styles.back}>
        <Link to={paths.store(store) + search}>
          <ChevronLeft /> All memories
        </Link>
      </div>
      {draft && (
        <Notice tone="accent" action={<LinkButton to={`${here}/edit`}>Open draft</LinkButton>}>
          You have a draft of this memory that is not saved.
        </Notice>
      )}
      <Loaded query={versions}>{content}</Loaded>
    </>
  );
}

function Head({ memory, latest }: { memory: Memory | undefined; latest: MemoryVersion }): ReactNode {
  const entry = useLinkTargets().get(latest.memory_id);
  const path = memory?.path ?? latest.path;
  return (
    <div className={styles.head}>
      <div className="stack">
        <code className={shared.path}>{path}</code>
        <div className="row">
          <h2>{nameOf(memory ?? { title: null, path: path ?? 'Redacted memory' })}</h2>
          {!memory && <Badge tone="danger">Deleted</Badge>}
          {memory?.pinned && (
            <Badge tone="accent" title="It goes first in briefings">
              Pinned
            </Badge>
          )}
          {entry?.expired && <Badge>Expired</Badge>}
          {entry?.superseded_by && <Badge>Superseded</Badge>}
        </div>
        <Byline of={latest} />
      </div>
      {memory && <MemoryActions memory={memory} />}
    </div>
  );
}
