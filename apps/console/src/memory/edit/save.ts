import type { Memory, Page, WrittenMemory } from '#libs/contract';
import { ApiError, type Api } from '../../api/client.js';
import { asPath, memoryUrl, storeUrl } from '../store.js';
import type { Draft } from './draft.js';
import { asEdited, asSaved } from './line-ends.js';

export function draftOf({ id, path, content, memory_version_id: version }: Memory): Draft {
  return { path, text: asEdited(content ?? ''), base: { memory: id, version, content: content ?? '' } };
}

/** The conflict that holds the text of a refused write, if one was kept. */
export function conflictIn(error: unknown): string | undefined {
  const id = error instanceof ApiError && error.body?.error.details.conflict_id;
  return typeof id === 'string' ? id : undefined;
}

/** Looked up first, so that a slip in the path does not leave a conflict for the team. */
async function freePath(api: Api, store: string, typed: string): Promise<string> {
  const path = asPath(typed);
  if (path.endsWith('/')) throw new Error('Give the memory a path, such as conventions/naming.md.');
  const { data } = await api.get<Page<Memory>>(`${storeUrl(store)}/memories`, { path });
  if (data.length > 0) throw new Error(`There is already a memory at ${path}. Choose another path.`);
  return path;
}

/** Never overwrites what its writer has not seen. It follows a memory that has moved, and makes anew one that is gone. */
export async function saveDraft(
  api: Api,
  store: string,
  { path, text, base }: Draft,
  how: { asNew: boolean; allowSecrets: boolean },
): Promise<WrittenMemory> {
  const target =
    base && !how.asNew
      ? {
          path: (await api.get<Memory>(memoryUrl(store, base.memory), { view: 'basic' })).path,
          base_version_id: base.version,
        }
      : { path: await freePath(api, store, path), create_only: true };
  const body = { ...target, content: asSaved(text, base?.content ?? ''), refuse_secrets: !how.allowSecrets };
  return api.post(`${storeUrl(store)}/write`, body, { view: 'full' });
}
