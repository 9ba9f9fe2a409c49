import { z } from 'zod';
import { createdAtFilters, Flag, Id, label, Metadata, MetadataPatch, paging, text } from './common.js';
import { Person } from './identity.js';
import { LIMITS } from './limits.js';
import { wholeNumber } from './quantities.js';

const utf8 = new TextEncoder();

function bytes(max: number) {
  const error = `is over the limit of ${max} bytes`;
  return z
    .string()
    .refine((value) => value.length <= max && utf8.encode(value).length <= max, { error, abort: true })
    .pipe(text(max));
}

const segmentsOf = (path: string): string[] => path.split('/').slice(1);

const AnyPath = bytes(LIMITS.memoryPathBytes)
  .refine((path) => path.startsWith('/'), { error: 'must start with /', abort: true })
  .refine((path) => !/[\p{Cc}\p{Cf}\u2028\u2029]/u.test(path), 'must not contain control or format characters')
  .refine((path) => path === path.normalize('NFC'), 'must be in Unicode form NFC')
  .refine((path) => !/\/\.{0,2}\/|\/\.{1,2}$/.test(path), 'must not have a segment that is empty, . or ..');

export const MemoryPath = AnyPath.refine((path) => !path.endsWith('/'), 'must not end with /').refine(
  (path) => segmentsOf(path).length <= LIMITS.memoryPathSegments,
  `has more than the limit of ${LIMITS.memoryPathSegments} segments`,
);
export const MemoryPathPrefix = AnyPath.refine((path) => path.endsWith('/'), 'must end with /');
export const MemoryContent = bytes(LIMITS.memoryBytes);
export const ContentSha256 = z.string().regex(/^[0-9a-f]{64}$/, 'must be 64 lower-case hexadecimal characters');

export const MemoryTier = z.enum(['working', 'episodic', 'semantic', 'procedural']);
export type MemoryTier = z.infer<typeof MemoryTier>;

export const MemoryView = z.enum(['basic', 'full']);
export type MemoryView = z.infer<typeof MemoryView>;

/** A list's `view`, and that of a write's answer. */
export const BasicViewQuery = z.object({ view: MemoryView.default('basic') });
export const FullViewQuery = z.object({ view: MemoryView.default('full') });
export type ViewQuery = z.infer<typeof BasicViewQuery>;

export const MemoryStoreKind = z.enum(['workspace', 'project', 'custom']);
export type MemoryStoreKind = z.infer<typeof MemoryStoreKind>;

export const MemoryStore = z
  .object({
    id: z.string(),
    type: z.literal('memory_store'),
    name: z.string(),
    description: z.string(),
    metadata: z.record(z.string(), z.string()),
    kind: MemoryStoreKind.describe("A workspace's shared store, a project's own, or one that a member created."),
    workspace_id: z.string(),
    project_id: z.string().nullable(),
    memory_count: z.int(),
    created_at: z.string(),
    updated_at: z.string(),
    archived_at: z.string().nullable(),
  })
  .meta({ id: 'MemoryStore' });
export type MemoryStore = z.infer<typeof MemoryStore>;

export const DeletedMemoryStore = z.object({ id: z.string(), type: z.literal('memory_store_deleted') });
export type DeletedMemoryStore = z.infer<typeof DeletedMemoryStore>;

export const CreateMemoryStore = z.strictObject({
  name: label(),
  description: text(LIMITS.storeDescription).nullish(),
  metadata: Metadata.nullish(),
});
export type CreateMemoryStore = z.infer<typeof CreateMemoryStore>;

export const UpdateMemoryStore = z.strictObject({
  name: label().nullish(),
  description: text(LIMITS.storeDescription).nullish(),
  metadata: MetadataPatch.nullish(),
});
export type UpdateMemoryStore = z.infer<typeof UpdateMemoryStore>;

export const ListMemoryStores = z.object({ ...paging(), ...createdAtFilters, include_archived: Flag.default(false) });
export type ListMemoryStores = z.infer<typeof ListMemoryStores>;

export const Memory = z
  .object({
    id: z.string(),
    type: z.literal('memory'),
    memory_store_id: z.string(),
    path: z.string(),
    content: z.string().nullable().describe('Null in the basic view.'),
    content_sha256: z.string(),
    content_size_bytes: z.int(),
    memory_version_id: z.string(),
    title: z.string().nullable().describe('From the front matter, as the next six are, or else the opening heading.'),
    tier: MemoryTier,
    pinned: z.boolean(),
    tags: z.array(z.string()),
    links: z.array(z.string()),
    branch: z.string().nullable(),
    expires_at: z.string().nullable(),
    created_at: z.string(),
    updated_at: z.string(),
  })
  .meta({ id: 'Memory' });
export type Memory = z.infer<typeof Memory>;

const MemoryPrefix = z.object({ type: z.literal('memory_prefix'), path: z.string() });
export const MemoryListItem = z.discriminatedUnion('type', [Memory, MemoryPrefix]);
export type MemoryListItem = z.infer<typeof MemoryListItem>;

export const DeletedMemory = z.object({ id: z.string(), type: z.literal('memory_deleted') });
export type DeletedMemory = z.infer<typeof DeletedMemory>;

export const CreateMemory = z.strictObject({ path: MemoryPath, content: MemoryContent });
export type CreateMemory = z.infer<typeof CreateMemory>;

export const UpdateMemory = z.strictObject({
  path: MemoryPath.nullish(),
  content: MemoryContent.nullish(),
  precondition: z.strictObject({ type: z.literal('content_sha256'), content_sha256: ContentSha256 }).nullish(),
});
export type UpdateMemory = z.infer<typeof UpdateMemory>;

export const WriteMemory = CreateMemory.extend({
  append: z.boolean().optional().describe('Add the content to the end, starting on a new line.'),
  expected_content_sha256: ContentSha256.nullish(),
  base_version_id: Id.nullish().describe(
    'In place of that: the version that you started from. Later changes are merged in.',
  ),
  create_only: z
    .boolean()
    .optional()
    .describe('Never replace a memory. If the path is taken, the text is kept as a conflict.'),
  refuse_secrets: z.boolean().optional().describe('Refuse content that holds a key, token or password.'),
})
  .refine(
    (write) => !write.create_only || !(write.append || write.expected_content_sha256 || write.base_version_id),
    'create_only goes with no append, expected_content_sha256 or base_version_id.',
  )
  .refine(
    (write) => !write.base_version_id || !(write.append || write.expected_content_sha256),
    'base_version_id goes with neither append nor expected_content_sha256.',
  );
export type WriteMemory = z.infer<typeof WriteMemory>;

export const WrittenMemory = z.object({
  outcome: z.enum(['created', 'modified', 'merged', 'unchanged']),
  memory: Memory,
});
export type WrittenMemory = z.infer<typeof WrittenMemory>;

export const DeleteMemory = z.object({ expected_content_sha256: ContentSha256.optional() });
export type DeleteMemory = z.infer<typeof DeleteMemory>;

export const ListMemories = BasicViewQuery.extend({
  ...paging(),
  path: MemoryPath.optional().describe('Only the memory at this path.'),
  path_prefix: z.preprocess((value) => value || undefined, MemoryPathPrefix.default('/')),
  depth: wholeNumber(0, LIMITS.memoryPathSegments).default(0),
});
export type ListMemories = z.infer<typeof ListMemories>;

export const MemoryActor = z
  .discriminatedUnion('type', [
    z.object({ type: z.literal('api_actor'), api_key_id: z.string() }),
    z.object({ type: z.literal('session_actor'), session_id: z.string() }),
    z.object({ type: z.literal('user_actor'), user_id: z.string() }),
    z.object({ type: z.literal('service_account_actor'), service_account_id: z.string() }),
  ])
  .meta({ id: 'MemoryActor' });
export type MemoryActor = z.infer<typeof MemoryActor>;

export const MemoryOperation = z.enum(['created', 'modified', 'deleted']);
export type MemoryOperation = z.infer<typeof MemoryOperation>;

export const MemoryVersion = z
  .object({
    id: z.string(),
    type: z.literal('memory_version'),
    memory_store_id: z.string(),
    memory_id: z.string(),
    operation: MemoryOperation,
    path: z.string().nullable(),
    content: z.string().nullable(),
    content_sha256: z.string().nullable(),
    content_size_bytes: z.int().nullable(),
    created_at: z.string(),
    created_by: MemoryActor,
    author: Person.describe('The member whose key or session wrote it.'),
    redacted_at: z.string().nullable(),
    redacted_by: MemoryActor.nullable(),
  })
  .meta({ id: 'MemoryVersion' });
export type MemoryVersion = z.infer<typeof MemoryVersion>;

export const HistoryQuery = BasicViewQuery.extend(paging());
export type HistoryQuery = z.infer<typeof HistoryQuery>;

export const ListMemoryVersions = HistoryQuery.extend({
  ...createdAtFilters,
  memory_id: Id.optional(),
  path: MemoryPath.optional().describe('The history of the memory at this path, or of the last one deleted there.'),
  operation: MemoryOperation.optional(),
  session_id: Id.optional(),
  api_key_id: Id.optional(),
  service_account_id: Id.optional(),
});
export type ListMemoryVersions = z.infer<typeof ListMemoryVersions>;

export const ConflictReason = z.enum(['precondition_failed', 'path_taken']);
export type ConflictReason = z.infer<typeof ConflictReason>;

export const MemoryConflict = z
  .object({
    id: z.string(),
    type: z.literal('memory_conflict'),
    memory_store_id: z.string(),
    reason: ConflictReason,
    memory_id: z.string().nullable().describe('The memory that the text was meant for, if there was one.'),
    head_version_id: z.string().nullable().describe("That memory's version when the write was refused."),
    expected_content_sha256: z.string().nullable(),
    path: z.string(),
    append: z.boolean().describe('The text was to be added to the memory, not to replace it.'),
    content: z.string().nullable(),
    content_sha256: z.string(),
    content_size_bytes: z.int(),
    created_at: z.string(),
    created_by: MemoryActor,
    author: Person,
  })
  .meta({ id: 'MemoryConflict' });
export type MemoryConflict = z.infer<typeof MemoryConflict>;

export const ListMemoryConflicts = BasicViewQuery.extend({
  ...paging(),
  ...createdAtFilters,
  memory_id: Id.optional(),
  path: MemoryPath.optional(),
});
export type ListMemoryConflicts = z.infer<typeof ListMemoryConflicts>;
