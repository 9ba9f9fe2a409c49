import { z } from 'zod';
import { Id, list, paging, repeated } from './common.js';
import { LIMITS } from './limits.js';

export const SearchText = z
  .string()
  .min(1, 'must not be empty')
  .max(LIMITS.searchQuery, `is longer than the limit of ${LIMITS.searchQuery} characters`);

const StoreIds = repeated(Id).pipe(list(Id, LIMITS.searchStores));

export const SearchQuery = z.object({
  q: SearchText.describe('Plain text. No character is an operator.'),
  type: z.enum(['memory', 'session', 'handoff']).optional(),
  memory_store_id: StoreIds.optional().describe("May be repeated. By default, all the workspace's stores in use."),
  'memory_store_id[]': StoreIds.optional(),
  limit: paging(10).limit,
});
export type SearchQuery = z.infer<typeof SearchQuery>;

export const SearchHit = z
  .object({
    type: z.literal('memory'),
    id: z.string(),
    memory_store_id: z.string(),
    path: z.string(),
    title: z.string().nullable(),
    score: z.number().describe('Comparable among the hits of one search.'),
    snippet: z.string().describe('Plain text, on one line.'),
    updated_at: z.string(),
  })
  .meta({ id: 'SearchHit' });
export type SearchHit = z.infer<typeof SearchHit>;
