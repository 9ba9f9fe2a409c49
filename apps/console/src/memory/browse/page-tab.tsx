import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { plural, type Backlinks, type Memory, type MemoryConflict, type StaleMark } from '#libs/contract';
import { useAll, useGet } from '../../api/hooks.js';
import { usePaths } from '../../shell/viewer.js';
import { Empty, LinkButton, Notice, Time } from '../../ui/index.js';
import { RestoreButton } from '../history/version-actions.js';
import { useMemoryContext } from '../history/versions.js';
import { memoryUrl, nameOf, storeUrl, useLinkTargets, useStaleMarks } from '../store.js';
import { Fact, MemoryLink, Note } from './note.js';

export function PageTab(): ReactNode {
  const { memory, versions } = useMemoryContext();
  if (memory) return <Living memory={memory} />;
  const last = versions.find(({ content_sha256 }) => content_sha256 !== null);
  return (
    <Empty icon={Trash2} title="This memory was deleted" action={last && <RestoreButton version={last} />}>
      {last ? 'Its history is kept, so it can come back as it was.' : 'No version with its text is left.'}
    </Empty>
  );
}

function Living({ memory }: { memory: Memory }): ReactNode {
  const { data, error } = useGet<Backlinks>(`${memoryUrl(memory.memory_store_id, memory.id)}/backlinks`);
  return (
    <>
      <Warnings memory={memory} />
      <Note path={memory.path} content={memory.content ?? ''} headed={nameOf(memory)}>
        <Fact name="Linked from">
          {data?.data.map((one) => (
            <MemoryLink key={one.id} memory={one} />
          ))}
          {!data?.data.length && (
            <p className="muted" aria-busy={!data && !error}>
              {data ? 'No other memory' : (error?.message ?? '…')}
            </p>
          )}
        </Fact>
      </Note>
    </>
  );
}

function Warnings({ memory: { id, memory_store_id: store, expires_at } }: { memory: Memory }): ReactNode {
  const [paths, targets, stale] = [usePaths(), useLinkTargets(), useStaleMarks().get(id)];
  const conflicts = useAll<MemoryConflict>(`${storeUrl(store)}/conflicts`, { memory_id: id }).data ?? [];
  const entry = targets.get(id);
  const successor = targets.get(entry?.superseded_by ?? '');
  return (
    <>
      {conflicts[0] && (
        <Notice tone="warning" action={<LinkButton to={paths.conflict(store, conflicts[0].id)}>Compare</LinkButton>}>
          {plural(conflicts.length, 'refused write is', 'refused writes are')} waiting for a decision.
        </Notice>
      )}
      {successor && (
        <Notice>
          <p>
            <MemoryLink memory={successor} /> replaces it, so it is left out of search and briefings.
          </p>
        </Notice>
      )}
      {entry?.expired && expires_at && (
        <Notice>
          It expired <Time at={expires_at} />, so it is left out of search and briefings.
        </Notice>
      )}
      {stale && <Stale mark={stale} />}
    </>
  );
}

function Stale({ mark: { changed, latest } }: { mark: StaleMark }): ReactNode {
  return (
    <Notice tone="warning">
      <p>
        <strong>Possibly stale.</strong> Work begun after this was written changed <code>{changed.join(', ')}</code>.
        See <Link to={usePaths().handoff(latest.handoff_id)}>a handoff from {latest.from.email}</Link>
        {latest.branch && (
          <>
            {' '}
            on <code>{latest.branch}</code>
          </>
        )}
        , <Time at={latest.at} />.
      </p>
      <small>
        This goes by the handoffs that you may see, not by git: the change may not be merged, and others may be missed.
      </small>
    </Notice>
  );
}
