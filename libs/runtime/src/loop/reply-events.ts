// From a model's reply to the events that record it, with the server's decision on each call.
import { LOOP_TOOLS, type TokenUsage } from '#libs/contract';
import { resultOf } from '#libs/lifecycle';
import {
  eventId,
  previewId,
  type EventDraft,
  type HostedSession,
  type OpenCall,
  type StepReport,
} from '#libs/sessions';
import type { Reply } from '../models/model.js';
import { CALL_TYPES } from '../tools/call-events.js';
import { permissionFor, type Tool } from '../tools/catalog.js';

const textBlocks = (text: string) => [{ type: 'text', text }];

/** A call is on record only together with what came of it, so a try that fails leaves no half of a span. */
export function inSpan(
  session: HostedSession,
  start: object,
  usage: TokenUsage,
  events: EventDraft[] = [],
): EventDraft[] {
  const end = {
    model_request_start_id: eventId(session.id, session.eventCount + 1),
    model_usage: usage,
    is_error: false,
  };
  return [
    { type: 'span.model_request_start', fields: { ...start } },
    ...events,
    { type: 'span.model_request_end', fields: end },
  ];
}

/** For a session whose lock is held, so that the ids of its next events are known. */
export function recordOf(
  session: HostedSession,
  reply: Reply,
  tools: Tool[],
  start: object,
): { report: StepReport; events: EventDraft[] } {
  const { id, run, eventCount, hosting } = session;
  const said: EventDraft[] = reply.thoughts.map(({ text, seal }, index) => ({
    type: 'agent.thinking',
    key: index === 0 ? previewId(id, run.epoch, 'agent.thinking') : null,
    fields: { content: textBlocks(text), seal },
  }));
  if (reply.text !== '')
    said.push({
      type: 'agent.message',
      key: previewId(id, run.epoch, 'agent.message'),
      fields: { content: textBlocks(reply.text) },
    });

  const calls: OpenCall[] = [];
  const refusals: EventDraft[] = [];
  for (const { id: modelCallId, name, input: json, seal } of reply.stop?.type === 'refusal' ? [] : reply.calls) {
    const [tool, input] = [tools.find((known) => known.name === name), objectIn(json)];
    const flaw = flawOf(name, tool, input);
    const permission = tool && !flaw ? permissionFor(tool, hosting.approvalMode) : 'deny';
    // The span's own start comes before all of these.
    const call = { id: eventId(id, eventCount + said.length + 2), by: tool?.by ?? 'runner' };
    const server = call.by === 'server' && { mcp_server_name: 'carryover' };
    said.push({
      type: CALL_TYPES[call.by],
      fields: {
        name,
        input: input ?? {},
        evaluated_permission: permission,
        ...server,
        model_call_id: modelCallId,
        seal,
      },
    });
    if (permission !== 'deny') calls.push({ ...call, stage: permission === 'ask' ? 'unconfirmed' : 'ready' });
    else
      refusals.push(
        resultOf(
          call,
          [flaw ?? `Denied: this session's approval mode, ${hosting.approvalMode}, does not allow ${name}.`],
          true,
          'not_run',
        ),
      );
  }
  return {
    report: { type: 'replied', calls, answered: refusals.length > 0, stop: reply.stop },
    events: [...inSpan(session, start, reply.usage, said), ...refusals],
  };
}

function objectIn(json: string): Record<string, unknown> | undefined {
  try {
    const input: unknown = JSON.parse(json || '{}');
    return typeof input === 'object' && input !== null && !Array.isArray(input)
      ? (input as Record<string, unknown>)
      : undefined;
  } catch {
    return undefined;
  }
}

/** A runner gives no result for a tool that it lacks, so such a call would wait for ever. */
function flawOf(name: string, tool: Tool | undefined, input: object | undefined): string | undefined {
  if (!tool) return `There is no tool named ${JSON.stringify(name)} in this session.`;
  if (!input)
    return 'The input was not a whole JSON object, so the call was not run. If it was cut off, send less at a time.';
  const isMalformed =
    tool.by === 'person' &&
    !LOOP_TOOLS.ask_user.input.safeParse({
      ...input,
      options: 'options' in input ? (input.options ?? undefined) : undefined,
    }).success;
  return isMalformed ? 'ask_user needs a question and, if it has options, a list of at most 10 lines.' : undefined;
}
