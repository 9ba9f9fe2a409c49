import { z } from 'zod';
import { Flag, Id, text } from './common.js';
import { Descriptor, RemotePatterns } from './descriptor.js';
import { Person, Slug } from './identity.js';
import { LIMITS } from './limits.js';

export const Workspace = z
  .object({
    id: z.string(),
    type: z.literal('workspace'),
    name: z.string(),
    is_default: z.boolean(),
    remotes: z.array(z.string()).describe('Work in a repository that matches one lands here, unless it names another.'),
    revision_id: z.string().describe('The active one.'),
    memory_store_id: z.string().describe('The store that every project of the workspace shares.'),
    created_at: z.string(),
    removed_at: z.string().nullable(),
  })
  .meta({ id: 'Workspace' });
export type Workspace = z.infer<typeof Workspace>;

export const ListWorkspaces = z.object({
  scope: z.enum(['mine', 'all']).default('mine').describe('`all` is for admins.'),
  include_removed: Flag.default(false),
});
export type ListWorkspaces = z.infer<typeof ListWorkspaces>;

export const CreateWorkspace = z.strictObject({ name: Slug, remotes: RemotePatterns.optional() });
export type CreateWorkspace = z.infer<typeof CreateWorkspace>;

export const UpdateWorkspace = CreateWorkspace.partial().extend({
  is_default: z.literal(true, 'can only be true. Make another workspace the default').optional(),
});
export type UpdateWorkspace = z.infer<typeof UpdateWorkspace>;

export const Revision = z
  .object({
    id: z.string().describe('It follows from the content alone.'),
    type: z.literal('workspace_revision'),
    workspace_id: z.string(),
    active: z.boolean(),
    descriptor: z.record(z.string(), z.unknown()),
    session_count: z.int().describe('Of those that pin it and can be resumed.'),
    created_at: z.string(),
    activated_at: z.string().describe('When it was last made the active one.'),
    activated_by: Person.nullable(),
  })
  .meta({ id: 'Revision' });
export type Revision = z.infer<typeof Revision>;

export const ActivateRevision = z.strictObject({
  expected_revision_id: Id.optional().describe('Refuse with 409 unless this one is active.'),
});
export type ActivateRevision = z.infer<typeof ActivateRevision>;

export const PublishRevision = ActivateRevision.extend({ descriptor: Descriptor });
export type PublishRevision = z.infer<typeof PublishRevision>;

export const CaptureRules = z.object({
  remotes: z.array(z.string()).nullable().describe('Null for every remote.'),
  exclude: z.array(z.string()),
  without_remote: z.boolean(),
  tool_output: z.boolean(),
});
export type CaptureRules = z.infer<typeof CaptureRules>;

/** All that a client needs to tell, by itself, where a repository's sessions go and what of them may be sent. */
export const WorkspaceRules = z
  .object({
    type: z.literal('capture_rules'),
    workspace_id: z.string(),
    workspace_name: z.string(),
    is_default: z.boolean(),
    remotes: z.array(z.string()).describe('The repositories that land in this workspace.'),
    revision_id: z.string(),
    capture: CaptureRules,
  })
  .meta({ id: 'CaptureRules' });
export type WorkspaceRules = z.infer<typeof WorkspaceRules>;

export const Secret = z
  .object({ type: z.literal('secret'), name: z.string(), workspace_id: z.string(), updated_at: z.string() })
  .meta({ id: 'Secret' });
export type Secret = z.infer<typeof Secret>;

export const PutSecret = z.strictObject({ value: text(LIMITS.secretLength).min(1, 'must not be empty') });
export type PutSecret = z.infer<typeof PutSecret>;

export const CHECK_FAILURES = [
  'descriptor_unsupported',
  'secret_missing',
  'secret_unreadable',
  'file_not_allowed',
  'file_missing',
  'store_missing',
  'url_unsupported',
  'egress_refused',
  'unreachable',
  'timed_out',
  'credentials_refused',
  'bad_answer',
  'bad_vectors',
  'rate_limited',
  'reindexing',
] as const;
export type CheckFailure = (typeof CHECK_FAILURES)[number];

export const Check = z.object({
  field: z.string().describe('Of the descriptor, as in `requires.0`.'),
  name: z.string().nullable(),
  failure: z.enum(CHECK_FAILURES).nullable(),
});
export type Check = z.infer<typeof Check>;

export const Readiness = z
  .object({
    type: z.literal('readiness'),
    revision_id: z.string(),
    ready: z.boolean(),
    code: z.string().nullable().describe('The error that a new hosted session would get.'),
    message: z.string().nullable(),
    checked_at: z.string(),
    checks: z.array(Check).nullable().describe('For admins only.'),
  })
  .meta({ id: 'Readiness' });
export type Readiness = z.infer<typeof Readiness>;

export const ReadinessQuery = z.object({ refresh: Flag.default(false).describe('For admins: do not use the cache.') });
export type ReadinessQuery = z.infer<typeof ReadinessQuery>;

export const RunRetention = z
  .strictObject({
    dry_run: z.boolean(),
    descriptor: Descriptor.optional().describe('In a dry run: see what this one would delete, before publishing it.'),
  })
  .refine(({ dry_run, descriptor }) => dry_run || !descriptor, 'A descriptor can only be given with dry_run.');
export type RunRetention = z.infer<typeof RunRetention>;

export const RetentionReport = z
  .object({
    type: z.literal('retention_report'),
    workspace_id: z.string(),
    dry_run: z.boolean(),
    sessions: z.int(),
    expired_memories: z.int(),
    memory_versions: z.int(),
    revisions: z.int(),
    finished: z.boolean().describe('False if it stopped at its bound. Run it again, or leave the rest to the job.'),
  })
  .meta({ id: 'RetentionReport' });
export type RetentionReport = z.infer<typeof RetentionReport>;

export const MaintenanceStatus = z
  .object({ active: z.boolean(), admissions: z.int().describe('Sessions that are being created or resumed now.') })
  .meta({ id: 'MaintenanceStatus' });
export type MaintenanceStatus = z.infer<typeof MaintenanceStatus>;
