import { z } from 'zod';
import { SessionAgent } from './agents.js';
import {
  createdAtFilters,
  Flag,
  Id,
  label,
  MetadataPatch,
  paging,
  repeated,
  text,
  Timestamp,
  unsupported,
} from './common.js';
import { ApprovalMode, ModelRef, Thinking } from './descriptor.js';
import { Handoff } from './handoffs.js';
import { OWN_HARNESS, SessionResource, TokenUsage } from './hosted.js';
import { LIMITS } from './limits.js';
import { MemberName, Person } from './identity.js';
import { Harness, Location, Project } from './projects.js';
import type { Anchor } from './staleness.js';

export const SessionState = z.enum(['open', 'closed', 'failed', 'finalized']);
export type SessionState = z.infer<typeof SessionState>;

export const SessionStatus = z.enum(['idle', 'running', 'rescheduling', 'terminated']);
export type SessionStatus = z.infer<typeof SessionStatus>;

export const Session = z
  .object({
    id: z.string(),
    type: z.literal('session'),
    kind: z.enum(['attached', 'hosted']),
    state: SessionState,
    status: SessionStatus,
    active: z.boolean().describe('Open and, unless it is hosted, heard from within the quiet period.'),
    title: z.string().nullable(),
    group: z.string().nullable(),
    metadata: z.record(z.string(), z.string()),
    owner: Person,
    harness: z.string(),
    external_id: z.string(),
    workspace_id: z.string(),
    workspace_revision_id: z.string().nullable(),
    warnings: z.array(z.object({ code: z.string(), message: z.string() })),
    project_id: z.string(),
    cwd: z.string(),
    branch: z.string().nullable(),
    event_count: z.int(),
    prompt_count: z.int(),
    created_at: z.string(),
    updated_at: z.string(),
    last_active_at: z.string(),
    closed_at: z.string().nullable(),
    archived_at: z.string().nullable(),
    forked_from: z
      .object({
        session_id: z.string(),
        seq: z.int().nullable().describe('Its last event that is inherited. Null if `at` alone says how far.'),
        at: z.string().optional().describe('When a harness forked it.'),
        copied: z.boolean().describe('Whether this log starts with a copy of those events.'),
      })
      .nullable(),
    model: z.object({ provider: z.string(), id: z.string() }).nullable(),
    // These are null or empty when a harness runs the session.
    agent: SessionAgent.nullable(),
    environment_id: z.string().nullable(),
    runner_id: z.string().nullable(),
    workdir: z.string().nullable().describe("Null for a fresh directory under the runner's root."),
    thinking: Thinking.nullable(),
    approval_mode: ApprovalMode.nullable(),
    context: z.record(z.string(), z.string()).describe('Facts that the model is given with every step.'),
    waiting_for: z.array(z.object({ event_id: z.string(), needs: z.enum(['confirmation', 'answer', 'result']) })),
    resources: z.array(SessionResource),
    usage: TokenUsage.partial(),
    // Managed Agents fields that never have a value.
    budget: z.null(),
    vault_ids: z.array(z.string()),
    outcome_evaluations: z.array(z.unknown()),
    stats: z.object({}),
    async_tools: z.object({ type: z.literal('disabled') }),
  })
  .meta({ id: 'Session' });
export type Session = z.infer<typeof Session>;

export const AttachSession = Location.extend({
  harness: Harness,
  external_id: label().describe("The harness's own id for the session."),
  claim: z.boolean().default(true).describe('False takes no handoff and reopens nothing: for replays and compactions.'),
  brief: z
    .boolean()
    .default(true)
    .describe('False if no agent will read the briefing, as in a replay. It is then empty.'),
  at: Timestamp.optional().describe("When the session started or resumed, by the client's clock."),
  imported: z
    .boolean()
    .optional()
    .describe('It claims nothing and is not briefed. If it is new, it is closed and pins no revision.'),
  model: z
    .strictObject({ provider: label().default('unknown'), id: label() })
    .optional()
    .describe("The harness's. The first that is given stays."),
  title: label().optional().describe('Of a new session: one that a person gave it in the harness.'),
  briefing_id: label()
    .optional()
    .describe('The same for all tries at one briefing. A `carryover.briefing_missed` event names it if all failed.'),
});
export type AttachSession = z.infer<typeof AttachSession>;
export type AttachSessionInput = z.input<typeof AttachSession>;

const Anchors: z.ZodType<Anchor[]> = z
  .array(
    z.object({
      memory_id: z.string(),
      files: z.array(z.string()),
      commit: z.string().nullable(),
      of_this_project: z.boolean(),
    }),
  )
  .describe('What the memories in the briefing are about, for the client to check against its checkout.');

export const Attachment = z
  .object({
    session: Session,
    project: Project,
    handoff: Handoff.nullable().describe('The one that this session holds.'),
    briefing: z.string(),
    anchors: Anchors,
    quiet_period_seconds: z.number().describe('With no prompt by then, the session gives its handoff back.'),
  })
  .meta({ id: 'Attachment' });
export type Attachment = z.infer<typeof Attachment>;

export const PreviewBriefing = Location.extend({ harness: Harness });
export type PreviewBriefing = z.infer<typeof PreviewBriefing>;

export const BriefingPreview = z
  .object({
    type: z.literal('briefing_preview'),
    briefing: z.string(),
    anchors: Anchors,
    handoff_id: z.string().nullable().describe('The one that a session would be given. It stays open.'),
  })
  .meta({ id: 'BriefingPreview' });
export type BriefingPreview = z.infer<typeof BriefingPreview>;

/** A briefing stands between these tags, by which capture knows to leave it out. */
export const BRIEFING_TAG = 'carryover-briefing';

export const CloseSession = z.strictObject({
  reason: z.enum(['ended', 'process_gone']).default('ended'),
  at: Timestamp.optional().describe("By the client's clock. A close from before the latest resume changes nothing."),
});
export type CloseSession = z.infer<typeof CloseSession>;

export const Resumed = z.object({ id: z.string(), already_active: z.boolean() });
export type Resumed = z.infer<typeof Resumed>;

export const UpdateSession = z.strictObject({
  title: label().nullish().describe('Null goes back to the title from the first prompt.'),
  group: label().nullish(),
  metadata: MetadataPatch.nullish(),
  // For a hosted session. Each holds from its next step on.
  model: ModelRef.optional(),
  thinking: Thinking.nullish().describe("Null goes back to the workspace's."),
  approval_mode: ApprovalMode.optional(),
  context: z
    .record(label(LIMITS.metadataKey), text(LIMITS.contextValue).nullable())
    .optional()
    .describe('A patch. Null drops a key.'),
  agent: unsupported("changing a session's agent"),
  budget: unsupported("a session's own budget"),
  vault_ids: unsupported('vaults'),
});
export type UpdateSession = z.infer<typeof UpdateSession>;

export const ListSessions = z.object({
  ...paging(),
  ...createdAtFilters,
  order: z.enum(['asc', 'desc']).default('desc'),
  scope: z
    .enum(['mine', 'owned', 'shared', 'all'])
    .default('mine')
    .describe('`mine` is those owned by you and those shared with you. `all` is for admins.'),
  include_archived: Flag.default(false),
  'statuses[]': repeated(SessionStatus).optional(),
  state: SessionState.optional(),
  kind: Session.shape.kind.optional(),
  harness: z.enum([...Harness.options, OWN_HARNESS]).optional(),
  title: label().optional().describe('A piece of the title, in any case.'),
  project_id: Id.optional(),
  group: label().optional(),
  external_id: label().optional(),
  id_prefix: label().optional().describe("The start of our id, with or without `sesn_`, or of the harness's own."),
  agent_id: Id.optional(),
  agent_version: z.coerce.number().pipe(z.int32()).optional(),
  deployment_id: unsupported('deployments'),
  memory_store_id: Id.optional(),
  workspace_revision_id: Id.optional(),
});
export type ListSessions = z.infer<typeof ListSessions>;

export const ShareSession = z.strictObject({
  with_user: MemberName.nullable().describe("A member's id or email, or null for the session's whole workspace."),
});
export type ShareSession = z.infer<typeof ShareSession>;

export const SessionShares = z
  .object({ type: z.literal('session_shares'), session_id: z.string(), workspace: z.boolean(), users: z.array(Person) })
  .meta({ id: 'SessionShares' });
export type SessionShares = z.infer<typeof SessionShares>;

export const DeletedSession = z.object({ id: z.string(), type: z.literal('session_deleted') });
export type DeletedSession = z.infer<typeof DeletedSession>;
