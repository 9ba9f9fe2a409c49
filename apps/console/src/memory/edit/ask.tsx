import { useEffect, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { ConflictComparison, Memory } from '#libs/contract';
import { useAction, useApi, useGet } from '../../api/hooks.js';
import { usePaths } from '../../shell/viewer.js';
import { Button, Loaded, Page } from '../../ui/index.js';
import { Resolver, useMergeDraft } from '../conflicts/resolver.js';
import { conflictUrl, isGone, useStoreId, useTrail } from '../store.js';
import type { Draft } from './draft.js';
import { asEdited } from './line-ends.js';

interface AskProps {
  draft: Draft;
  conflict: string;
  setDraft: (draft: Draft | undefined) => void;
}

/** After a save that could not be merged. The draft stays until its writer has decided, even if another decides first. */
export function Ask({ draft, conflict, setDraft }: AskProps): ReactNode {
  const [api, store, paths, navigate, trail] = [useApi(), useStoreId(), usePaths(), useNavigate(), useTrail()];
  const [query, merging] = [useGet<ConflictComparison>(conflictUrl(store, conflict)), useMergeDraft(conflict)];
  const [[merged, setMerged], isResolved] = [merging, isGone(query.error)];
  const withdraw = useAction(() => api.post(`${conflictUrl(store, conflict)}/resolve`, { resolution: 'keep_current' }));
  useEffect(() => {
    if (!isResolved) return;
    setDraft({ ...draft, ...(merged && { text: merged.text, base: merged.base }), conflict: undefined });
    setMerged(undefined);
  }, [isResolved, draft, merged, setDraft, setMerged]);

  function finish(memory: Memory | null): void {
    const isAllSent = asEdited(query.data?.content ?? '') === draft.text;
    setDraft(isAllSent ? undefined : { ...draft, conflict: undefined });
    void navigate(memory ? paths.memory(store, memory.id) : paths.store(store));
  }
  return (
    <Page
      title="Your edit overlaps a newer one"
      description="Nothing was overwritten. Until you decide, your text is kept as a conflict that the team can see."
      trail={trail}
      actions={
        !merged && (
          <Button busy={withdraw.isPending} onClick={() => withdraw.mutate()}>
            Back to my draft
          </Button>
        )
      }
    >
      <Loaded query={query}>
        {(found) => <Resolver conflict={found} merging={merging} isMine onResolved={finish} />}
      </Loaded>
    </Page>
  );
}
