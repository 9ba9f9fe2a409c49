import { useDraft } from '../../ui/index.js';
import { useStoreId } from '../store.js';

export interface Draft {
  path: string;
  text: string;
  /** What it started from, so that later edits can be merged in. A new memory has none. */
  base?: { memory: string; version: string; content: string };
  /** Where the server keeps this text, having refused to save it. */
  conflict?: string;
}

/** With no memory, that of the store's new one. */
export function useMemoryDraft(memory: string | undefined): [Draft | undefined, (draft: Draft | undefined) => void] {
  return useDraft<Draft>(`memory:${useStoreId()}:${memory ?? 'new'}`);
}
