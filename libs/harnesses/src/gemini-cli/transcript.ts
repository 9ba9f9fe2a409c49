// The transcript is a log of changes: a reply is written again as its calls go on. It gives the same keys each time.
import type { NewEventInput } from '#libs/contract';
import { continuedFrom, forkedFrom, said, type ToolOutcome, toolResult, toolUse } from '../event-shapes.js';
import { type Fields, fieldsOf, itemsOf, stringOf, timeOf } from '../values.js';
import { partsOf, textOf } from './parts.js';
import { isSessionContext, millisOf, surveyOf } from './survey.js';

/** The field by which a resumed session names its source, and the start of the ids of its copies. */
export const MARK = 'carryover';

/** What Gemini CLI says to the model in the person's place. */
const HARNESS_TEXT =
  /^(?:Please continue\.$|System: |Here is (?:the user's|a summary of changes in the user's) editor|I ran the following shell command:)/;
const WRAPPER = /^<untrusted_context[^>]*>\n(.*)\n<\/untrusted_context>/s;
const SHELL_REPORT = /(?:\nExit Code: (\d+))?(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*$/;

function outcomeOf({ name, status, result }: Fields): ToolOutcome {
  const responses = partsOf(result).map(({ functionResponse }) => fieldsOf(fieldsOf(functionResponse).response));
  const wrapped = responses.flatMap(({ output, error }) => stringOf(output) ?? stringOf(error) ?? []).join('\n');
  const text = WRAPPER.exec(wrapped)?.[1] ?? wrapped;
  const failed = status !== 'success';
  const report = name === 'run_shell_command' ? SHELL_REPORT.exec(text) : null;
  if (!report) return { text, failed };
  return { text: text.slice(0, report.index).replace(/^Output: /, ''), failed, exitCode: Number(report[1]) };
}

function callEvents(call: Fields, reply: string): NewEventInput[] {
  const key = `${reply}:${String(call.id).slice(-100)}`;
  const isOver = call.status === 'success' || call.status === 'error' || call.status === 'cancelled';
  return [toolUse(key, call.name, call.args), ...(isOver ? [toolResult(key, outcomeOf(call))] : [])];
}

function replyEvents({ content, thoughts, toolCalls }: Fields, id: string): NewEventInput[] {
  const thinking = itemsOf(thoughts)
    .map(fieldsOf)
    .map(({ subject, description }) => [subject, description].filter(stringOf).join(': '));
  return [
    ...said('agent.thinking', thinking.join('\n'), `${id}:thoughts`),
    // A list of parts is one that Gemini CLI has put in the model's mouth.
    ...said('agent.message', stringOf(content), id),
    ...itemsOf(toolCalls).flatMap((call) => callEvents(fieldsOf(call), id)),
  ];
}

/** `displayContent` is what was typed, where `content` also has the files that it names. Results are read with their calls. */
function promptEvents({ content, displayContent }: Fields, id: string, isSubagent: boolean): NewEventInput[] {
  const text = textOf(displayContent ?? content);
  if (isSessionContext(text) || partsOf(content).some((part) => 'functionResponse' in part)) return [];
  return said(isSubagent || HARNESS_TEXT.test(text) ? 'system.message' : 'user.message', text, id);
}

function messageEvents(message: Fields, id: string, isSubagent: boolean): NewEventInput[] {
  switch (message.type) {
    case 'user':
      return promptEvents(message, id, isSubagent);
    case 'gemini':
      return replyEvents(message, id);
    case 'error':
      return said('system.message', textOf(message.content), id);
    case 'info':
      return message.content === 'Request cancelled.' ? [{ type: 'user.interrupt', key: id }] : [];
    default:
      return [];
  }
}

function compactionEvents({ content }: Fields, id: string): NewEventInput[] {
  return [
    { type: 'agent.thread_context_compacted', key: id },
    ...said('system.message', textOf(content), `${id}:summary`),
  ];
}

/** A reply's later copies take the time of its results, which puts a subagent's work before them. */
function latestTimeIn({ timestamp, toolCalls }: Fields): string | undefined {
  const times = [timestamp, ...itemsOf(toolCalls).map((call) => fieldsOf(call).timestamp)];
  return times
    .flatMap((time) => timeOf(time) ?? [])
    .sort()
    .at(-1);
}

export function eventsOf(record: Fields, transcript: string): NewEventInput[] {
  const { fork, subagentId, summaries, repeats } = surveyOf(transcript);
  const id = stringOf(record.id);
  if (id === undefined) return fork && 'startTime' in record ? [forkedFrom(fork.parent, fork.lastCopyAt)] : [];
  if (repeats.has(id) || (fork && millisOf(record.timestamp) <= fork.lastCopyAt)) return [];

  const ownEvents = (): NewEventInput[] =>
    summaries.has(id) ? compactionEvents(record, id) : messageEvents(record, id, subagentId !== undefined);
  const events = id.startsWith(`${MARK}-`) ? continuedFrom(record[MARK]) : ownEvents();
  return events.map((event) => ({
    ...event,
    processed_at: latestTimeIn(record),
    ...(subagentId && { subagent_id: subagentId }),
  }));
}
