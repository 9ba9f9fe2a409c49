import { z } from 'zod';
import { Id, pageOf, paging, Timestamp } from './common.js';
import { ContentSha256, ListMemories, Memory, MemoryPath, MemoryVersion } from './memory.js';

export const ReadSnapshot = ListMemories.pick({ view: true, path: true, path_prefix: true }).extend({
  ...paging(100, 1000),
  at: Timestamp.optional().describe('By default, now.'),
  memory_id: Id.optional().describe('Only this memory, wherever it was.'),
});
export type ReadSnapshot = z.infer<typeof ReadSnapshot>;

export const SnapshotGaps = z.object({
  pruned: z.boolean().describe('Retention has deleted versions that may have been current then.'),
  redacted_memory_ids: z
    .array(z.string())
    .describe('Memories that were there, at a path and with a text that have been redacted. The first 100.'),
});
export type SnapshotGaps = z.infer<typeof SnapshotGaps>;

export const Snapshot = pageOf(MemoryVersion)
  .extend({ gaps: SnapshotGaps.nullable().describe('Null if nothing that was asked for can be missing.') })
  .meta({ id: 'MemorySnapshot' });
export type Snapshot = z.infer<typeof Snapshot>;

export const DiffVersions = z.object({
  from: Id.optional().describe('Any other version. By default, the one before it.'),
});
export type DiffVersions = z.infer<typeof DiffVersions>;

export const MemoryDiff = z
  .object({
    type: z.literal('memory_diff'),
    from: MemoryVersion.nullable().describe('Null if there was nothing before.'),
    to: MemoryVersion,
    patch: z.string().describe('A unified diff. Empty if text and path are the same.'),
    lines_added: z.int(),
    lines_removed: z.int(),
    minimal: z.boolean().describe('False if the texts differ so much that the patch replaces every line.'),
  })
  .meta({ id: 'MemoryDiff' });
export type MemoryDiff = z.infer<typeof MemoryDiff>;

export const RestoreVersion = z.strictObject({
  path: MemoryPath.nullish().describe("In place of the version's own."),
  expected_version_id: Id.nullish().describe("Only if this is still the memory's latest version, or its deletion."),
});
export type RestoreVersion = z.infer<typeof RestoreVersion>;

export const RestoredMemory = z.object({
  outcome: z.enum(['created', 'modified', 'deleted', 'unchanged']),
  memory: Memory.nullable().describe('Null if the version is a deletion.'),
});
export type RestoredMemory = z.infer<typeof RestoredMemory>;

/** Why a revert leaves a memory as it is. */
export const REVERT_OBSTACLES = {
  overlap: 'a later edit overlaps what the session wrote',
  moved: 'it has been moved since',
  path_taken: 'another memory is in the way of its earlier path',
  too_large: 'the result would be over the size limit',
  pruned: 'retention has deleted the version before the session',
  redacted: 'a version that is needed has been redacted',
  archived: 'its store is archived',
  read_only: 'its store is attached to this session read-only',
} as const;
export const RevertObstacle = z.enum(Object.keys(REVERT_OBSTACLES) as (keyof typeof REVERT_OBSTACLES)[]);
export type RevertObstacle = z.infer<typeof RevertObstacle>;

export const RevertedMemory = z.object({
  memory_store_id: z.string(),
  memory_id: z.string(),
  action: z.enum(['modify', 'delete', 'recreate', 'skip', 'none']),
  reason: RevertObstacle.nullable().describe('Why it is skipped.'),
  path: z.string().nullable().describe('Where it is, or was when it was deleted. Null if that is redacted.'),
  new_path: z.string().nullable().describe('Where it goes, if that is elsewhere.'),
  previous_version_id: z.string().describe('Its latest version before the revert. Restore that to undo the revert.'),
  memory_version_id: z.string().nullable().describe('The version that the revert wrote.'),
  patch: z.string().nullable().describe('The change as a unified diff, in the full view, for the first 100 changes.'),
});
export type RevertedMemory = z.infer<typeof RevertedMemory>;

export const MemoryRevert = z
  .object({
    type: z.literal('memory_revert'),
    session_id: z.string(),
    applied: z.boolean().describe('False in a preview.'),
    plan_sha256: z.string().describe('Names exactly these changes, to these versions.'),
    memories: z.array(RevertedMemory).describe('Those that the session wrote to, the latest first.'),
    has_more: z.boolean().describe('It stopped at the limit of one revert. Another goes on from there.'),
  })
  .meta({ id: 'MemoryRevert' });
export type MemoryRevert = z.infer<typeof MemoryRevert>;

export const ApplyRevert = z.strictObject({
  expected_plan_sha256: ContentSha256.nullish().describe('From the preview. It is refused if it would do otherwise.'),
});
export type ApplyRevert = z.infer<typeof ApplyRevert>;
