import { z } from 'zod';
import { upToLimit } from './common.js';
import { GitState } from './events.js';
import { LIMITS } from './limits.js';

/** About 50,000 tokens, which leaves most of a model's window for the work to come. */
export const DEFAULT_HISTORY_BYTES = 200_000;

export const GetHistory = z.object({
  max_bytes: upToLimit(LIMITS.shortestHistoryBytes, LIMITS.historyBytes).default(DEFAULT_HISTORY_BYTES),
});
export type GetHistory = z.infer<typeof GetHistory>;

export const HistoryMessage = z.object({ role: z.enum(['user', 'assistant']), text: z.string() });
export type HistoryMessage = z.infer<typeof HistoryMessage>;

export const SessionHistory = z
  .object({
    type: z.literal('session_history'),
    session_id: z.string(),
    through_seq: z.int(),
    messages: z
      .array(HistoryMessage)
      .describe("They alternate, from the user's to the assistant's. Empty if nothing was asked."),
    cut: z.boolean().describe('The earlier part did not fit, and the baton stands in its place.'),
    ancestor_missing: z.boolean().describe('It goes on from a session that is gone, or that you may not read.'),
    git: GitState.nullable().describe('Its checkout, as last seen.'),
  })
  .meta({ id: 'SessionHistory' });
export type SessionHistory = z.infer<typeof SessionHistory>;
