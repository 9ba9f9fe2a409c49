import { z } from 'zod';
import { createdAtFilters, Flag, label, list, paging, repeated, Timestamp } from './common.js';
import { LIMITS } from './limits.js';

const Block = z
  .looseObject({ type: z.string() })
  .refine((block) => block.type !== 'text' || typeof block.text === 'string', 'a text block needs a string `text`');

/** Content blocks. A bare string stands for one text block. */
const Content = z.preprocess(
  (value) => (typeof value === 'string' ? [{ type: 'text', text: value }] : value),
  list(Block, LIMITS.eventBlocks),
);
export type Content = z.infer<typeof Content>;

/** Fields that a harness adds to an event are kept. */
function event<Type extends string, Shape extends z.ZodRawShape>(type: Type | Type[], shape: Shape) {
  return z.looseObject({
    type: z.literal([type].flat() as Type[]),
    key: label().nullish().describe('Unique in the session. An event whose key is already stored is not stored again.'),
    processed_at: Timestamp.nullish().describe('When it happened. The default is when it arrives.'),
    subagent_id: z.string().optional().describe('Set on the events of a subagent.'),
    ...shape,
  });
}

const toolResult = { content: Content.optional(), is_error: z.boolean().nullish() };

export const GitState = z.object({
  branch: z.string().nullish(),
  commit: z.string().nullish(),
  subject: z.string().nullish().describe("The commit's first line."),
  upstream: z.string().nullish().describe('Such as `origin/main`; null if the branch has none.'),
  uncommitted: list(z.string(), LIMITS.gitListItems)
    .default([])
    .describe('As `git status --short` prints them, with paths from the top of the checkout.'),
  uncommitted_count: z.int().nonnegative().optional().describe('Needed only when the list was cut.'),
  unpushed: list(z.string(), LIMITS.gitListItems)
    .default([])
    .describe('Commits that no remote has, newest first, as `git log --oneline` prints them.'),
  unpushed_count: z.int().nonnegative().optional(),
});
export type GitState = z.infer<typeof GitState>;

/** What a client may append to an attached session. */
export const NewEvent = z.discriminatedUnion('type', [
  event('user.message', { content: Content }),
  event('user.interrupt', {}),
  event('system.message', { content: Content }),
  event('agent.message', { content: Content }),
  event(['agent.thinking', 'agent.thread_context_compacted'], { content: Content.optional() }),
  event(['agent.tool_use', 'agent.mcp_tool_use', 'agent.custom_tool_use'], {
    name: z.string().min(1),
    input: z.record(z.string(), z.unknown()).default({}),
  }),
  event(['agent.tool_result', 'user.tool_result'], {
    tool_use_id: z.string().optional().describe("The id or the key of the call's event. It is stored as the id."),
    ...toolResult,
  }),
  event('agent.mcp_tool_result', { mcp_tool_use_id: z.string().optional(), ...toolResult }),
  event('user.custom_tool_result', { custom_tool_use_id: z.string().optional(), ...toolResult }),

  // The person sent a prompt, whose text may reach the transcript only later.
  event('carryover.turn_started', {}),
  event('carryover.turn_ended', {}),
  event('carryover.git_state', GitState.shape),
  // It goes on from another session, whose events it does not repeat. The first that names one counts.
  event('carryover.forked', {
    session_id: label().optional().describe("Carryover's id of that session."),
    parent_external_id: label().optional().describe("In place of that, the same harness's own id."),
    through_seq: z
      .int32()
      .nonnegative()
      .optional()
      .describe("Its last event that is inherited. By default, the last from before this one's time."),
  }),
  // From a transcript: all the facts that the agent was keeping, and a command that the model never saw.
  event('carryover.context_changed', { context: z.record(z.string(), z.string()) }),
  event('carryover.command', { text: z.string(), ok: z.boolean().default(true) }),
  // The briefing asked for under this id never reached the agent, so a handoff claimed for it goes back.
  event('carryover.briefing_missed', { briefing_id: label() }),
]);
export type NewEvent = z.output<typeof NewEvent>;
export type NewEventInput = z.input<typeof NewEvent>;

const NOT_TAKEN = 'is not a type that an attached session takes, such as user.message or agent.tool_use';

/** Any other `agent.*` event is stored as it comes. */
export const OtherAgentEvent = event('agent.*', {}).extend({
  type: z.string(NOT_TAKEN).regex(/^agent\.[a-z_.]{1,60}$/, NOT_TAKEN),
});

/** Events of our own have this prefix. Lists and streams leave them out unless asked. */
export const EXTENSION_PREFIX = 'carryover.';

export const SessionEvent = z
  .looseObject({
    id: z.string(),
    type: z.string(),
    seq: z.int().describe("The event's place in the log: 1, 2, 3, with no gaps."),
    key: z.string().nullable(),
    processed_at: z.string(),
    received_at: z.string(),
  })
  .meta({ id: 'SessionEvent' });
export type SessionEvent = z.infer<typeof SessionEvent>;

/** Each event is checked alone, so that a bad one does not hold back the rest. */
export const SendEvents = z.strictObject({
  events: list(z.unknown(), LIMITS.eventsPerBatch),
  imported: z.boolean().optional().describe('They are history: they wake no session, and make no handoff.'),
});
export type SendEvents = z.infer<typeof SendEvents>;

export const RejectedEvent = z.object({ index: z.int(), error_code: z.string(), message: z.string() });
export type RejectedEvent = z.infer<typeof RejectedEvent>;

export const SentEvents = z.object({
  data: z.array(SessionEvent).describe('The events as stored, those that were stored earlier included.'),
  rejected: z.array(RejectedEvent).describe('If every event is rejected, the answer is a 400 instead.'),
});
export type SentEvents = z.infer<typeof SentEvents>;

const eventFilters = {
  'types[]': repeated(label()).optional(),
  include_extensions: Flag.default(false).describe('Include `carryover.*` events.'),
  after: label().optional().describe("An event's id or `seq`. With 0, start at the beginning."),
};

export const ListEvents = z.object({
  ...paging(100, 1000),
  ...createdAtFilters,
  ...eventFilters,
  order: z.enum(['asc', 'desc']).default('asc'),
});
export type ListEvents = z.infer<typeof ListEvents>;

export const StreamEvents = z.object({
  ...eventFilters,
  'event_deltas[]': repeated(z.enum(['agent.message', 'agent.thinking']))
    .optional()
    .describe('Preview the events of these types while the model writes them.'),
});
export type StreamEvents = z.infer<typeof StreamEvents>;
