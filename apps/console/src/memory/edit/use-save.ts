import { useMutation } from '@tanstack/react-query';
import { useLayoutEffect, useRef } from 'react';
import { useNavigate } from 'react-router';
import type { Memory } from '#libs/contract';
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

  async function send({ stay = false, allowSecrets = false }: Saving): Promise<void> {
    const { pathname } = location;
    const { outcome, memory: saved } = await saveDraft(api, store, shown, { asNew: !memory, allowSecrets });
    await refresh();
    toast(outcome === 'merged' ? 'Saved, and merged with a newer edit' : 'Saved');
    const { text } = latest.current;
    // What was typed meanwhile lacks the lines that were merged in, so it must stay on its old base.
    if (text !== shown.text) return setDraft({ ...(outcome === 'merged' ? shown : draftOf(saved)), text });
    setDraft(undefined);
    if (location.pathname !== pathname || (stay && memory)) return;
    await navigate(paths.memory(store, saved.id) + (stay ? '/edit' : ''), { replace: stay });
  }

  const { mutate, isPending, error } = useMutation({
    mutationFn: send,
    onError(refusal) {
      const conflict = conflictIn(refusal);
      if (conflict) setDraft({ ...latest.current, conflict });
      void refresh();
    },
  });

  function save(how: Saving = {}): void {
    if (!isPending) mutate(how);
  }
  return { save, isSaving: isPending, error: conflictIn(error) ? null : error };
}
