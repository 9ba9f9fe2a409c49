// The events of a hosted session: those that a client may send, and those that the loop writes.
import { z } from 'zod';
import { Id, label, list, text } from './common.js';
import { GitState, type Content } from './events.js';
import { LIMITS } from './limits.js';
import { FolderPath } from './projects.js';

const Text = z.object({ type: z.literal('text'), text: z.string() });

function inline<Type extends string>(mediaTypes: Type[]) {
  return z.object({
    type: z.literal('base64', 'must be base64. Carryover does not support sources by URL or file id'),
    media_type: z.enum(mediaTypes),
    data: z.string().refine((data) => !/[^A-Za-z0-9+/=]/.test(data), 'must be base64'),
  });
}

const Block = z.discriminatedUnion(
  'type',
  [
    Text,
    z.object({ type: z.literal('image'), source: inline(['image/png', 'image/jpeg', 'image/gif', 'image/webp']) }),
    z.object({ type: z.literal('document'), source: inline(['application/pdf']) }),
  ],
  'must be text, image or document. Carryover does not support other blocks',
);
export type Block = z.infer<typeof Block>;

const Blocks = z.preprocess(
  (value) => (typeof value === 'string' ? [{ type: 'text', text: value }] : value),
  list(Block, LIMITS.eventBlocks),
);

const saysSomething = (blocks: Block[]): boolean =>
  blocks.some((block) => block.type !== 'text' || block.text.trim() !== '');

const key = label()
  .refine((value) => !value.startsWith('sevt_'), 'must not start with sevt_')
  .nullish()
  .describe('Makes a repeat harmless.');

const result = { content: Blocks.nullish(), is_error: z.boolean().nullish() };

export const UserMessage = z.object({
  type: z.literal('user.message'),
  content: Blocks.refine(saysSomething, 'must not be empty'),
  key,
});

export const HostedInput = z.discriminatedUnion(
  'type',
  [
    UserMessage,
    z.object({ type: z.literal('user.interrupt') }),
    z.object({
      type: z.literal('user.tool_confirmation'),
      tool_use_id: Id,
      result: z.enum(['allow', 'deny']),
      deny_message: text(4000).nullish(),
    }),
    z.object({ type: z.literal('user.tool_result'), tool_use_id: Id, ...result }),
    z.object({ type: z.literal('user.custom_tool_result'), custom_tool_use_id: Id, ...result }),
    // The model reads it with its next step. It starts none.
    z.object({ type: z.literal('system.message'), content: Blocks, key }),
    // A command of the client's own, such as /resume. The model never sees it.
    z.object({ type: z.literal('carryover.command'), text: text(4000), ok: z.boolean(), key }),
    // From a runner: the real path of the directory that the session named, and the state of its checkout.
    z.object({ type: z.literal('carryover.workdir_resolved'), path: FolderPath }),
    z.object({ type: z.literal('carryover.git_state'), ...GitState.shape }),
  ],
  'is not a type that a hosted session takes, such as user.message. Carryover does not support user.define_outcome',
);
export type HostedInput = z.output<typeof HostedInput>;

export type StopReason =
  // The official SDKs know no other types, so a turn that did not run its course says so in `cut_short`.
  | { type: 'end_turn'; cut_short?: 'interrupted' | 'closed' | 'output_limit' }
  | { type: 'retries_exhausted' | 'refusal' }
  | { type: 'budget_reached'; message: string }
  | { type: 'requires_action'; event_ids: string[] };

/** The server runs `agent.mcp_tool_use`, a runner `agent.tool_use`, and a client `agent.custom_tool_use`. */
export interface ToolUseEvent {
  type: 'agent.tool_use' | 'agent.mcp_tool_use' | 'agent.custom_tool_use';
  name: string;
  input: Record<string, unknown>;
  evaluated_permission: 'allow' | 'ask' | 'deny';
}

export interface ServerResult {
  content: Content;
  is_error: boolean;
  /** Set where the result is not the tool's own. */
  outcome?: 'not_run' | 'unknown';
}

/** What the loop writes, less the fields that every event has. */
export type LoopEvent =
  | { type: 'agent.message' | 'agent.thinking'; content: Content }
  | ToolUseEvent
  // How the server closes a call that was denied, interrupted or lost, whoever was to run it.
  | ({ type: 'agent.tool_result'; tool_use_id: string } & ServerResult)
  | ({ type: 'user.custom_tool_result'; custom_tool_use_id: string } & ServerResult)
  | ({ type: 'agent.mcp_tool_result'; mcp_tool_use_id: string } & ServerResult)
  | { type: 'agent.thread_context_compacted'; content: Content; through_seq: number }
  | { type: 'session.status_running' | 'session.status_terminated' }
  | { type: 'session.status_rescheduled'; cause: { code: string; message: string } }
  | { type: 'session.status_idle'; stop_reason: StopReason; stop_details: null }
  | { type: 'session.error'; error: { type: string; code: string; message: string; retry_status: { type: string } } }
  | { type: 'carryover.briefed'; text: string; handoff_id: string | null };

/** With `event_deltas[]`, these come before the event whose id they name, and their texts add up to its text. */
export type PreviewEvent =
  | { type: 'event_start'; event: { id: string; type: string } }
  | {
      type: 'event_delta';
      event_id: string;
      delta: { type: 'content_delta'; index: 0; content: { type: 'text'; text: string } };
    };
