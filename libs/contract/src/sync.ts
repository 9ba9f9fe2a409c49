// What a client needs to keep a copy of a store: the change feed, guarded writes in batches, and conflicts.
import { z } from 'zod';
import { Id, list, paging } from './common.js';
import { Person } from './identity.js';
import { LIMITS } from './limits.js';
import {
  BasicViewQuery,
  ContentSha256,
  Memory,
  MemoryConflict,
  MemoryContent,
  MemoryOperation,
  MemoryPath,
} from './memory.js';
import { wholeNumber } from './quantities.js';

export const ListChanges = BasicViewQuery.extend({
  ...paging(LIMITS.changesPerPage, LIMITS.changesPerPage),
  cursor: Id.optional().describe('From the last answer. With none, the feed starts with every memory that there is.'),
  wait: wholeNumber(0, LIMITS.changeWaitSeconds).default(0).describe('Seconds to wait if nothing has changed.'),
});
export type ListChanges = z.infer<typeof ListChanges>;

/** A memory as it is now. Versions that have been replaced since the cursor are left out. */
export const MemoryChange = z
  .object({
    type: z.literal('memory_change'),
    memory_id: z.string(),
    memory_version_id: z.string(),
    operation: MemoryOperation,
    path: z.string().nullable().describe('Null only for a deletion that has been redacted.'),
    content: z.string().nullable(),
    content_sha256: z.string().nullable(),
    content_size_bytes: z.int().nullable(),
    author: Person,
    created_at: z.string(),
  })
  .meta({ id: 'MemoryChange' });
export type MemoryChange = z.infer<typeof MemoryChange>;

export const Changes = z.object({
  data: z.array(MemoryChange),
  cursor: z.string().describe('To go on from, now or later.'),
  next_page: z
    .string()
    .nullable()
    .describe('The same, while there is more. Two memories may share a path until it is null.'),
  read_only: z.boolean().describe('The store is archived, or the caller may not write.'),
});
export type Changes = z.infer<typeof Changes>;

const guard = {
  base_version_id: Id.optional().describe('The version that the writer started from. Later changes are merged in.'),
  expected_content_sha256: ContentSha256.optional().describe('In place of that, for a writer that wants no merge.'),
};

export const BatchWrite = z
  .discriminatedUnion('op', [
    z.strictObject({
      op: z.literal('put'),
      path: MemoryPath,
      content: MemoryContent,
      memory_id: Id.optional().describe(
        'To change or move this memory. With none and no guard, the path must be free.',
      ),
      ...guard,
      refuse_secrets: z
        .boolean()
        .optional()
        .describe('Reject it if it brings a key, token or password that the memory does not hold yet.'),
    }),
    z.strictObject({ op: z.literal('delete'), memory_id: Id, ...guard }),
  ])
  .refine(
    (write) => !write.memory_id || (write.base_version_id ?? write.expected_content_sha256) !== undefined,
    'A write to a memory_id needs base_version_id or expected_content_sha256.',
  );
export type BatchWrite = z.infer<typeof BatchWrite>;

/** Each write is checked alone, so that a bad one does not hold back the rest. */
export const WriteBatch = z.strictObject({ writes: list(z.unknown(), LIMITS.writesPerBatch) });
export type WriteBatch = z.infer<typeof WriteBatch>;

export const BatchResult = z
  .object({
    status: z.enum(['created', 'modified', 'merged', 'unchanged', 'deleted', 'conflict', 'rejected']),
    memory: Memory.nullable().describe('As it is now, with its content only if it was merged.'),
    conflict_id: z.string().nullable().describe('Where the text of a `conflict` is kept, if it brought any.'),
    error: z.object({ code: z.string(), message: z.string() }).nullable().describe('A `rejected` text is not kept.'),
  })
  .meta({ id: 'BatchResult' });
export type BatchResult = z.infer<typeof BatchResult>;

export const BatchResults = z.object({ data: z.array(BatchResult).describe('In the order of the writes.') });
export type BatchResults = z.infer<typeof BatchResults>;

export const ConflictComparison = MemoryConflict.extend({
  current: Memory.nullable().describe('The memory that it is about, now.'),
  base_content: z.string().nullable().describe('What its writer started from, if that is known.'),
  proposal: z.string().describe('Both texts in one, with conflict markers where they overlap.'),
  merges_cleanly: z.boolean(),
}).meta({ id: 'ConflictComparison' });
export type ConflictComparison = z.infer<typeof ConflictComparison>;

export const Resolution = z.enum(['keep_current', 'use_conflict', 'merge']);

export const ResolveConflict = z
  .strictObject({
    resolution: Resolution,
    content: MemoryContent.optional().describe('For `merge`: the merged text. With none, the two must merge cleanly.'),
    path: MemoryPath.optional().describe('To save the text as a new memory there, and leave the current one alone.'),
    expected_content_sha256: ContentSha256.optional().describe('Of the current text, as it was compared.'),
    refuse_secrets: z.boolean().optional().describe('Refuse a `content` that holds a key, token or password.'),
  })
  .refine(({ resolution, content }) => content === undefined || resolution === 'merge', 'content is only for merge.')
  .refine(({ resolution, path }) => !path || resolution !== 'keep_current', 'path is not for keep_current.');
export type ResolveConflict = z.infer<typeof ResolveConflict>;

export const ResolvedConflict = z.object({
  id: z.string(),
  type: z.literal('memory_conflict_resolved'),
  memory: Memory.nullable(),
});
export type ResolvedConflict = z.infer<typeof ResolvedConflict>;
