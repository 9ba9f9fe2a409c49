import { z } from 'zod';
import { Flag, Id, label, list, paging, repeated, Timestamp, upToLimit } from './common.js';
import { HandoffState } from './handoffs.js';
import { HistoryMessage } from './history.js';
import { Person } from './identity.js';
import { LIMITS } from './limits.js';
import { MemoryTier } from './memory.js';
import { ProjectName } from './projects.js';

export const SearchText = z
  .string()
  .min(1, 'must not be empty')
  .max(LIMITS.searchQuery, `is longer than the limit of ${LIMITS.searchQuery} characters`);

export const SearchType = z.enum(['memory', 'session', 'handoff']);
export type SearchType = z.infer<typeof SearchType>;

const TokenBudget = upToLimit(LIMITS.leastTokenBudget, LIMITS.tokenBudget);
const StoreIds = repeated(Id).pipe(list(Id, LIMITS.searchStores));

export const SearchQuery = z.object({
  q: SearchText.describe('Plain text. What is in double quotes must occur as typed; nothing else is an operator.'),
  type: repeated(SearchType)
    .optional()
    .describe('May be repeated. By default all that you may read or, if a store or a session is named, that kind.'),
  memory_store_id: StoreIds.optional().describe("May be repeated. By default, all the workspace's stores in use."),
  'memory_store_id[]': StoreIds.optional(),
  session_id: Id.optional().describe('Searches this one session, and gives a hit for each place in it.'),
  project: ProjectName.optional().describe('Its id, name or remote. It also chooses the store, unless one is named.'),
  project_id: Id.optional().describe('The same.'),
  person: label().optional().describe("Who wrote it: a member's email or id, or `me`."),
  harness: label().optional().describe('Of a session or a handoff.'),
  branch: label().optional(),
  since: Timestamp.optional().describe('Written or said at this time or later.'),
  until: Timestamp.optional(),
  tier: MemoryTier.optional().describe('Of a memory.'),
  tag: repeated(label())
    .pipe(list(label(), LIMITS.searchTags))
    .optional()
    .describe('Of a memory. It has every one given.'),
  include_expired: Flag.optional().describe('Also expired memories, and expired or cancelled handoffs.'),
  include_superseded: Flag.optional(),
  max_tokens: TokenBudget.optional().describe('Fits snippets and hits to this, at four bytes of JSON a token.'),
  explain: Flag.optional().describe('Adds how each score came about.'),
  limit: paging(10).limit,
});
export type SearchQuery = z.infer<typeof SearchQuery>;

const hit = {
  id: z.string(),
  title: z.string().nullable(),
  score: z.number().describe('Comparable among the hits of one search.'),
  snippet: z.string().describe('Plain text, on one line.'),
  highlights: z
    .array(z.object({ start: z.int(), end: z.int() }))
    .describe('What matched, in UTF-16 units of the snippet.'),
  person: Person,
  project_id: z.string().nullable(),
  branch: z.string().nullable(),
  updated_at: z.string(),
  explain: z.record(z.string(), z.number()).optional().describe('The parts of the score, which add up to it.'),
};

export const MemoryHit = z
  .object({
    type: z.literal('memory'),
    ...hit,
    memory_store_id: z.string(),
    path: z.string(),
    version_id: z.string(),
    tier: MemoryTier,
    tags: z.array(z.string()),
    files: z.array(z.string()).describe('What it says that it is about, from the top of a repository.'),
    commit: z.string().nullable().describe('At which it says that it was true.'),
    expired: z.boolean(),
    superseded_by: z.string().nullable().describe("A memory's id."),
  })
  .meta({ id: 'MemoryHit' });
export type MemoryHit = z.infer<typeof MemoryHit>;

export const SessionHit = z
  .object({
    type: z.literal('session'),
    ...hit,
    harness: z.string(),
    turn: z.int().describe('From 1. What came before the first prompt is turn 0.'),
    seq: z.int().describe('The first event of the stretch that matched. A long turn has several stretches.'),
  })
  .meta({ id: 'SessionHit' });
export type SessionHit = z.infer<typeof SessionHit>;

export const HandoffHit = z
  .object({ type: z.literal('handoff'), ...hit, harness: z.string().nullable(), state: HandoffState })
  .meta({ id: 'HandoffHit' });
export type HandoffHit = z.infer<typeof HandoffHit>;

export const SearchHit = z.discriminatedUnion('type', [MemoryHit, SessionHit, HandoffHit]);
export type SearchHit = z.infer<typeof SearchHit>;

export const SearchResults = z
  .object({
    data: z.array(SearchHit),
    next_page: z.null(),
    warnings: z.array(z.object({ code: z.string(), message: z.string() })),
    explain: z
      .object({
        documents: z.int().describe('How many were searched.'),
        terms: z.array(z.object({ term: z.string(), documents: z.int(), weight: z.number(), prefix: z.boolean() })),
      })
      .optional(),
  })
  .meta({ id: 'SearchResults' });
export type SearchResults = z.infer<typeof SearchResults>;

export const ReadTurns = z.object({
  turn: upToLimit(0, 2 ** 31 - 1)
    .default(1)
    .describe('As a hit gives it.'),
  seq: upToLimit(0, 2 ** 31 - 1)
    .optional()
    .describe('Where in that turn to start, if it is too long to give whole.'),
  around: upToLimit(0, LIMITS.turnsAround).default(1).describe('How many turns to add on each side.'),
  max_tokens: TokenBudget.default(8000),
});
export type ReadTurns = z.infer<typeof ReadTurns>;

export const Turn = z
  .object({
    type: z.literal('turn'),
    turn: z.int(),
    messages: z.array(HistoryMessage.extend({ seq: z.int(), at: z.string() })),
    starts_late: z.boolean().describe('Its beginning is left out.'),
    next_seq: z.int().nullable().describe('Where to go on, if its end is left out.'),
  })
  .meta({ id: 'Turn' });
export type Turn = z.infer<typeof Turn>;
