import { z } from 'zod';
import { canonicalJson, type Descriptor } from './descriptor.js';
import { CHECK_FAILURES } from './workspaces.js';

/** Two endpoints may give one name to different models. Another key to the same endpoint changes nothing. */
export function embeddingIdentity({ id, base_url, dimensions }: NonNullable<Descriptor['embedding']>): string {
  return canonicalJson([id, base_url.replace(/\/+$/, ''), dimensions ?? null]);
}

export const EmbeddingStatus = z
  .object({
    type: z.literal('embedding_status'),
    workspace_id: z.string(),
    state: z
      .enum(['off', 'indexing', 'reindexing', 'ready'])
      .describe('`reindexing` follows a change of model, and holds up hosted sessions.'),
    model: z.string().nullable(),
    dimensions: z.int().nullable().describe('Known from the first vectors.'),
    memories: z.object({
      total: z.int(),
      embedded: z.int(),
      pending: z.int(),
      refused: z.int().describe('By an endpoint that takes other text. They are tried again, ever later.'),
    }),
    failure: z.enum(CHECK_FAILURES).nullable().describe("Why the workers' last call failed."),
    retry_at: z.string().nullable(),
    pgvector: z.boolean().describe('Whether its index is there, for stores past `scan_limit`.'),
    scan_limit: z.int().describe('The most memories of one store that are compared without pgvector.'),
  })
  .meta({ id: 'EmbeddingStatus' });
export type EmbeddingStatus = z.infer<typeof EmbeddingStatus>;
