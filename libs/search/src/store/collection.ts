import type { Tx } from '#libs/platform';

export interface Collection {
  key: string;
  workspaceId: string;
  nextNumber: number;
  /** Of the embedding model, if its documents get vectors. */
  modelKey: string | null;
}

/** In a statement of its own, so that the next sees what the last holder wrote. */
export async function lockCollection(tx: Tx, id: string): Promise<Collection | undefined> {
  const [collection] = await tx.sql<Collection>`
    SELECT key, workspace_id, next_number, model_key FROM search_collections WHERE id = ${id} FOR NO KEY UPDATE`;
  return collection;
}
