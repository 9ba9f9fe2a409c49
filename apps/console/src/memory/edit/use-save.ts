import { useMutation } from '@tanstack/react-query';
import { useLayoutEffect, useRef } from 'react';
import { useNavigate } from 'react-router';
import type { Memory, WrittenMemory } from '#libs/contract';
import { useApi } from '../../api/hooks.js';
import { refresh } from '../../api/query-client.js';
import { usePaths } from '../../shell/viewer.js';
import { toast } from '../../ui/index.js';
import { useStoreId } from '../store.js';
import type { Draft } from './draft.js';
import { conflictIn, draftOf, saveDraft } from './save.js';

export interface Saving {
  /** Stay in the editor afterwards. */
  stay?: boolean;
  allowSecrets?: boolean;
}

export interface Editing {
  /** What the editor shows: the draft or, with none, the memory. */
  shown: Draft;
  setDraft: (draft: Draft | undefined) => void;
  /** None for a new memory, and for one that has been deleted. */
  memory: Memory | undefined;
}

export function useSave({ shown, setDraft, memory }: Editing): {
  save: (how?: Saving) => void;
  isSaving: boolean;
  error: Error | null;
} {
  const [api, store, paths, navigate] = [useApi(), useStoreId(), usePaths(), useNavigate()];
  // People type on while a save is on its way.
  const latest = useRef(shown);
  useLayoutEffect(() => void (latest.current = shown));

  async function finish({ outcome, memory: saved }: WrittenMemory, sent: Draft): Promise<boolean> {
    await refresh();
    toast(outcome === 'merged' ? 'Saved, and merged with a newer edit' : 'Saved');
    const { text } = latest.current;
    // What was typed meanwhile lacks the lines that were merged in, so it must stay on its old base.
    setDraft(text === sent.text ? undefined : { ...(outcome === 'merged' ? sent : draftOf(saved)), text });
    return text === sent.text;
  }

  const { mutate, isPending, error } = useMutation({
    async mutationFn({ allowSecrets = false }: Saving) {
      const written = await saveDraft(api, store, shown, { asNew: !memory, allowSecrets });
      return { id: written.memory.id, isDone: await finish(written, shown) };
    },
    onError(refusal) {
      const conflict = conflictIn(refusal);
      if (conflict) setDraft({ ...latest.current, conflict });
      void refresh();
    },
  });

  function save(how: Saving = {}): void {
    if (isPending) return;
    const leave = ({ id, isDone }: { id: string; isDone: boolean }): void => {
      if (isDone && !(how.stay && memory))
        void navigate(paths.memory(store, id) + (how.stay ? '/edit' : ''), { replace: how.stay });
    };
    mutate(how, { onSuccess: leave });
  }
  return { save, isSaving: isPending, error: conflictIn(error) ? null : error };
}
