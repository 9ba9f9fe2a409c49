import { z } from 'zod';
import { text } from './common.js';
import { LIMITS } from './limits.js';

/** Takes an erased string's place. It is no longer than any, and is plain text in a path, a URL, YAML and JSON. */
export const ERASED = '_ERASED_';

/** Not strict, since the refusal of an unknown field would repeat its name. */
export const LeakedString = z.object({
  text: text(LIMITS.longestErasure)
    .refine(
      (value) => value.trim().length >= LIMITS.shortestErasure,
      `must have at least ${LIMITS.shortestErasure} characters`,
    )
    .refine((value) => !value.includes('ERASED'), `must not overlap ${ERASED}, which takes its place`),
});
export type LeakedString = z.infer<typeof LeakedString>;

export const Erasure = z
  .object({
    id: z.string(),
    type: z.literal('erasure'),
    length: z.int(),
    state: z
      .enum(['finished', 'unfinished', 'unreadable'])
      .describe('Erase the string again unless it is `finished`. An `unreadable` one keeps nothing out.'),
    created_by: z.string().describe("A member's id."),
    created_at: z.string(),
    finished_at: z.string().nullable(),
  })
  .meta({ id: 'Erasure' });
export type Erasure = z.infer<typeof Erasure>;

const Occurrence = z.object({
  place: z.string().describe('As in `session_events`.'),
  id: z.string().describe('Of the session, memory, handoff or other object.'),
  fields: z.array(z.string()),
  rows: z.int().describe('How many of its events, versions or the like hold the string.'),
  erasable: z.boolean(),
});
export type Occurrence = z.infer<typeof Occurrence>;

const Recipients = z.object({
  sessions: z.array(
    z.object({
      id: z.string(),
      owner: z.string(),
      harness: z.string(),
      how: z.array(z.enum(['holds', 'memory', 'handoff'])),
      open_to_workspace: z.boolean(),
    }),
  ),
  people: z.array(
    z.object({ id: z.string(), email: z.string(), how: z.array(z.enum(['owner', 'shared', 'handoff'])) }),
  ),
  links: z
    .array(z.object({ id: z.string(), memory_store_id: z.string() }))
    .describe('Git links whose history may hold it.'),
});
export type Recipients = z.infer<typeof Recipients>;

const RECIPIENT_WORDS = {
  holds: 'holds it',
  memory: 'was given a memory',
  handoff: 'was given a handoff',
  owner: 'owns such a session',
  shared: 'may read such a session',
};

export const describeHow = (how: (keyof typeof RECIPIENT_WORDS)[]): string =>
  how.map((each) => RECIPIENT_WORDS[each]).join(', ');

export const ErasureReport = z
  .object({
    type: z.literal('erasure_report'),
    erasure: Erasure.nullable().describe('Null in a preview.'),
    rows: z.int().describe('That held the string, in all.'),
    occurrences: z.array(Occurrence),
    recipients: Recipients,
    truncated: z.boolean().describe('A list was cut at its limit. The erasure itself has none.'),
  })
  .meta({ id: 'ErasureReport' });
export type ErasureReport = z.infer<typeof ErasureReport>;
