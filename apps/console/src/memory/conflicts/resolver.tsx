import { GitMerge } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import {
  route,
  type ConflictComparison,
  type Memory,
  type MemoryVersion,
  type ResolveConflict,
  type ResolvedConflict,
} from '#libs/contract';
import { isCode } from '../../api/client.js';
import { useGet } from '../../api/hooks.js';
import { useViewer } from '../../shell/viewer.js';
import { Button, Card, Confirm, FormDialog, Notice, TextField, toast, useDraft, useShow } from '../../ui/index.js';
import { Byline } from '../byline.js';
import { asPath, conflictUrl, useMayWrite } from '../store.js';
import { MergeEditor, startMerge, type MergeDraft } from './merge-editor.js';
import { SideBySide } from './side-by-side.js';

type Merging = [MergeDraft | undefined, (draft: MergeDraft | undefined) => void];
type Resolve = (request: ResolveConflict) => Promise<void>;

export const useMergeDraft = (conflict: string): Merging => useDraft<MergeDraft>(`conflict:${conflict}`);

interface ResolverProps {
  conflict: ConflictComparison;
  merging: Merging;
  /** The refused text is the one that the viewer has just tried to save. */
  isMine?: boolean;
  onResolved: (memory: Memory | null) => void;
}

export function Resolver({ conflict, merging: [merged, setMerged], isMine, onResolved }: ResolverProps): ReactNode {
  const [{ api, can }, mayWrite] = [useViewer(), useMayWrite()];
  const [hasMoved, setMoved] = useState(false);
  const { current } = conflict;

  /** Holds only for the current text that was on the screen when it was chosen. */
  async function resolve(request: ResolveConflict): Promise<void> {
    const guarded = { expected_content_sha256: current?.content_sha256, ...request };
    try {
      const { memory } = await api.post<ResolvedConflict>(
        `${conflictUrl(conflict.memory_store_id, conflict.id)}/resolve`,
        guarded,
      );
      setMerged(undefined);
      toast('Conflict resolved');
      onResolved(memory);
    } catch (error) {
      if (!isCode(error, 'memory_precondition_failed')) throw error;
      setMoved(true);
    }
  }
  const names = isMine ? { left: 'Their version', right: 'Your version' } : { left: 'Current', right: 'Refused write' };
  const heads: [ReactNode, ReactNode] = [
    <>
      <strong>{names.left}</strong>
      {current ? (
        <Author version={current.memory_version_id} />
      ) : (
        <span className="muted">No memory is at this path</span>
      )}
    </>,
    <>
      <strong>
        {names.right}
        {conflict.append && ', added at the end'}
      </strong>
      <Byline of={conflict} />
    </>,
  ];
  return (
    <>
      {hasMoved && !merged && (
        <Notice tone="danger">
          The memory changed again while you were deciding, so nothing was saved. This is its text now.
        </Notice>
      )}
      <Card flush>
        <SideBySide
          heads={heads}
          left={current?.content ?? ''}
          right={conflict.append ? conflict.proposal : (conflict.content ?? '')}
        />
      </Card>
      {merged && (
        <MergeEditor conflict={conflict} draft={merged} setDraft={setMerged} resolve={resolve} isMine={isMine} />
      )}
      {!merged && can('memory.write') && (
        <div className="row">
          <Choices conflict={conflict} resolve={resolve} isMine={isMine} />
          {current && mayWrite && (
            <Button variant="primary" icon={GitMerge} onClick={() => setMerged(startMerge(conflict, current))}>
              Merge the two
            </Button>
          )}
          {current && mayWrite && conflict.merges_cleanly && <span className="muted">The edits do not overlap.</span>}
        </div>
      )}
    </>
  );
}

function Author({ version }: { version: string }): ReactNode {
  const { data } = useGet<MemoryVersion>(route`/v1/memory_versions/${version}`, { view: 'basic' });
  return data && <Byline of={data} />;
}

function Choices({
  conflict,
  resolve,
  isMine,
}: {
  conflict: ConflictComparison;
  resolve: Resolve;
  isMine?: boolean;
}): ReactNode {
  const [show, mayWrite, { current }] = [useShow(), useMayWrite(), conflict];
  const refused = isMine ? 'your version' : 'the refused write';
  const keep = (
    <Confirm
      title={`Throw away ${refused}?`}
      description="Its text is in no history, so this cannot be undone."
      action="Throw away"
      onSubmit={() => resolve({ resolution: 'keep_current' })}
    />
  );
  const replace = (
    <FormDialog
      title={`Use ${refused}?`}
      description="It becomes the memory’s text. The current one stays in the history."
      action="Use it"
      onSubmit={() => resolve({ resolution: 'use_conflict' })}
    />
  );
  const separate = (
    <FormDialog
      title="Save as a new memory"
      action="Save"
      onSubmit={(values) => resolve({ resolution: 'use_conflict', path: asPath(values.text('path')) })}
    >
      <TextField
        label="Path"
        name="path"
        required
        defaultValue={current ? conflict.path.replace(/(\.\w+)?$/, '-2$1') : conflict.path}
      />
    </FormDialog>
  );
  return (
    <>
      <Button onClick={() => show(keep)}>{current ? `Keep ${isMine ? 'theirs' : 'current'}` : 'Throw away'}</Button>
      {mayWrite && current && (
        <Button onClick={() => show(replace)}>{isMine ? 'Use mine' : 'Use refused write'}</Button>
      )}
      {mayWrite && <Button onClick={() => show(separate)}>Save as a new memory</Button>}
    </>
  );
}
