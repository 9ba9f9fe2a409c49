// Starting hosted sessions, and what they have beside the fields of every session.
import { z } from 'zod';
import { agentOverrides } from './agents.js';
import { Id, label, list, Metadata, text, unsupported } from './common.js';
import { ApprovalMode, ModelRef, Thinking } from './descriptor.js';
import { UserMessage } from './hosted-events.js';
import { Person } from './identity.js';
import { LIMITS } from './limits.js';
import { FolderPath, GitCheckout } from './projects.js';

/** The `harness` of a session that began as a hosted one. */
export const OWN_HARNESS = 'carryover';

const isAbsolute = (path: string): boolean => /^(?:\/|[A-Za-z]:[\\/])/.test(path);
const AbsolutePath = FolderPath.refine(isAbsolute, 'must be an absolute path');

const Access = z.enum(['read_write', 'read_only']);

export const NewResource = z.strictObject({
  type: z.literal('memory_store', 'must be memory_store. Carryover does not support file or repository resources'),
  memory_store_id: Id,
  access: Access.nullish(),
  instructions: text(4096).nullish(),
  mount_path: AbsolutePath.refine((path) => !path.split(/[\\/]/).includes('..'), 'must not contain ..').nullish(),
});
export type NewResource = z.infer<typeof NewResource>;

export const SessionResource = z.object({
  type: z.literal('memory_store'),
  memory_store_id: z.string(),
  access: Access,
  instructions: z.string().nullable(),
  name: z.string().describe("The store's, made fit for a folder and unique in the session."),
  description: z.string(),
  mount_path: z.string().nullable().describe('Null for `memory/NAME` in the working directory.'),
});
export type SessionResource = z.infer<typeof SessionResource>;

export const TokenUsage = z.object({
  input_tokens: z.number().describe('Less those that were read from the cache or written to it.'),
  output_tokens: z.number(),
  cache_read_input_tokens: z.number(),
  cache_creation_input_tokens: z.number(),
});
export type TokenUsage = z.infer<typeof TokenUsage>;

/** As budgets count them. */
export function totalTokens(usage: TokenUsage | null | undefined): number {
  return usage
    ? usage.input_tokens + usage.output_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens
    : 0;
}

/** Where a session's tools run. */
const placement = {
  environment_id: Id.nullish().describe("By default the caller's personal one."),
  runner_id: label().nullish().describe('Only a runner that polls with this id gets the work.'),
  cwd: AbsolutePath.nullish().describe("The working directory. By default, a fresh one under the runner's root."),
};

const choices = {
  model: ModelRef.nullish().describe("Goes before the agent's, and the workspace's default."),
  thinking: Thinking.nullish(),
  approval_mode: ApprovalMode.nullish(),
  title: label().nullish(),
};

const version = z.int32().positive().nullish();

const AgentChoice = z.preprocess(
  (agent) => (typeof agent === 'string' ? { type: 'agent', id: agent } : agent),
  z.discriminatedUnion('type', [
    z.strictObject({ type: z.literal('agent'), id: Id, version }),
    z.strictObject({ type: z.literal('agent_with_overrides'), id: Id, version, ...agentOverrides }),
  ]),
);
export type AgentChoice = z.infer<typeof AgentChoice>;

export const CreateSession = z.strictObject({
  ...placement,
  ...choices,
  agent: AgentChoice.nullish().describe('By default, one with every built-in tool and no prompt of its own.'),
  git: GitCheckout.nullish().describe('The checkout that `cwd` is in, from which the project follows.'),
  resources: list(NewResource, LIMITS.sessionStores).nullish(),
  metadata: Metadata.nullish(),
  initial_events: list(UserMessage, LIMITS.initialEvents).nullish(),
  async_tools: z.strictObject({ type: z.literal('disabled', 'Carryover does not support async_tools') }).nullish(),
  budget: unsupported("a session's own budget. A workspace can have one, in tokens"),
  vault_ids: unsupported('vaults'),
});
export type CreateSession = z.infer<typeof CreateSession>;
export type CreateSessionInput = z.input<typeof CreateSession>;

export const ResumeSession = z.strictObject({
  ...placement,
  hosted: z.boolean().optional().describe('Make a hosted session of an attached one that its harness has left.'),
  take_over: z.boolean().optional().describe('Move the work to this placement even in the middle of a turn.'),
});
export type ResumeSession = z.infer<typeof ResumeSession>;

export const ForkSession = z.strictObject({
  ...placement,
  ...choices,
  git: GitCheckout.nullish(),
  turn: z
    .int32()
    .positive()
    .optional()
    .describe('Keep this many turns, each of which starts with a prompt. By default, all.'),
});
export type ForkSession = z.infer<typeof ForkSession>;

export const SessionDocument = z.object({
  type: z.enum(['question', 'plan', 'outputs', 'handoff']),
  content: z.string().describe('Markdown.'),
  handoff_id: z.string().optional(),
});
export type SessionDocument = z.infer<typeof SessionDocument>;

export const ListModels = z.object({
  revision_id: Id.optional().describe("Such as a session's `workspace_revision_id`. By default the active one."),
});
export type ListModels = z.infer<typeof ListModels>;

export const CatalogEntry = z.object({ provider: z.string(), id: z.string(), is_default: z.boolean() });
export type CatalogEntry = z.infer<typeof CatalogEntry>;

export const DailyUsage = TokenUsage.extend({ day: z.string().describe('In UTC.'), model_calls: z.number() });
export type DailyUsage = z.infer<typeof DailyUsage>;

export const UsageShare = DailyUsage.extend({
  member: Person.describe("The session's owner."),
  model: z.string().describe('As `provider/id`.'),
});
export type UsageShare = z.infer<typeof UsageShare>;
