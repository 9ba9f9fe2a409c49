import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { plural, type ConflictComparison, type Memory, type ResolveConflict } from '#libs/contract';
import { refresh } from '../../api/query-client.js';
import { Diff } from '../../content/diff.js';
import { Editor } from '../../content/editor.js';
import { Button, Card, Confirm, Notice, useShow } from '../../ui/index.js';
import type { Draft } from '../edit/draft.js';
import { asEdited, asSaved } from '../edit/line-ends.js';
import { Refusal } from '../edit/refusal.js';
import { findOverlaps } from './overlaps.js';

/** Its base is the current text as its writer last took it into account. */
export type MergeDraft = Required<Pick<Draft, 'text' | 'base'>>;

const baseOf = ({ id, memory_version_id, content }: Memory): MergeDraft['base'] => ({
  memory: id,
  version: memory_version_id,
  content: content ?? '',
});

export const startMerge = ({ proposal }: ConflictComparison, current: Memory): MergeDraft => ({
  text: asEdited(proposal),
  base: baseOf(current),
});

interface MergeProps {
  conflict: ConflictComparison;
  draft: MergeDraft;
  setDraft: (draft: MergeDraft | undefined) => void;
  resolve: (request: ResolveConflict) => Promise<void>;
  isMine?: boolean;
}

export function MergeEditor(props: MergeProps): ReactNode {
  const {
    conflict: { current, path },
    draft,
    setDraft,
    resolve,
  } = props;
  const show = useShow();
  const isBehind = current !== null && current.content !== draft.base.content;
  const { mutate, isPending, error } = useMutation({
    mutationFn: (allowSecrets: boolean) =>
      resolve({
        resolution: 'merge',
        content: asSaved(draft.text, draft.base.content),
        path: current ? undefined : path,
        refuse_secrets: !allowSecrets,
      }),
    onSettled: () => void refresh(),
  });
  function save(allowSecrets = false): void {
    if (!isBehind && !isPending) mutate(allowSecrets);
  }
  const discard = (
    <Confirm
      title="Discard the merged text?"
      description="The conflict stays open."
      action="Discard"
      onSubmit={() => Promise.resolve(setDraft(undefined))}
    />
  );
  const actions = (
    <>
      <Button onClick={() => show(discard)}>Discard</Button>
      <Button variant="primary" busy={isPending} disabled={isBehind} onClick={() => save()}>
        Save merged text
      </Button>
    </>
  );
  return (
    <Card title="Merged text" actions={actions}>
      {isBehind && <Behind {...props} current={current} />}
      {!current && <Notice tone="warning">The memory has been deleted. Saving makes a new one from this text.</Notice>}
      {error && <Refusal error={error} overrule={() => save(true)} />}
      <Overlaps {...props} />
      <Card flush>
        <Editor
          label="Merged text"
          language="markdown"
          value={draft.text}
          onChange={(text) => setDraft({ ...draft, text })}
          onSave={save}
        />
      </Card>
    </Card>
  );
}

function Overlaps({ draft, setDraft, isMine }: MergeProps): ReactNode {
  const { count, first } = findOverlaps(draft.text);
  if (!first) return null;
  const { line, taken } = first;
  const take = (text: string) => () => setDraft({ ...draft, text });
  return (
    <div className="row">
      <span>
        {plural(count, 'overlap')} left. Edit the text{taken ? `, or at line ${line}:` : ` at line ${line}.`}
      </span>
      {taken && (
        <>
          <Button onClick={take(taken.current)}>Take {isMine ? 'theirs' : 'current'}</Button>
          <Button onClick={take(taken.refused)}>Take {isMine ? 'mine' : 'refused'}</Button>
          <Button onClick={take(taken.both)}>Take both</Button>
        </>
      )}
    </div>
  );
}

function Behind({ draft, setDraft, current }: MergeProps & { current: Memory }): ReactNode {
  return (
    <>
      <Notice
        tone="warning"
        action={<Button onClick={() => setDraft({ ...draft, base: baseOf(current) })}>I have taken it in</Button>}
      >
        The memory changed again while you were merging. Bring this change into your text, or saving would undo it.
      </Notice>
      <Card flush>
        <Diff before={asEdited(draft.base.content)} after={asEdited(current.content ?? '')} />
      </Card>
    </>
  );
}
