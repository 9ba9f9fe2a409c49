import {
  describeStop,
  gistOf,
  plural,
  shortId,
  stateOf,
  textOf,
  type Content,
  type LogEvent,
  type Session,
  type SessionDocument,
  type SessionEvent,
  type SessionShares,
} from '#libs/contract';
import { clipText } from '#libs/redaction';
import { age } from '../format.js';
import { table } from '../output.js';

const LINE = 160;
const RESULT = 400;

export function describeSessions(sessions: Session[], projects: Map<string, string>, ownId: string): string {
  if (sessions.length === 0)
    return 'No sessions. `carryover connect` starts recording them, and `carryover chat` starts one.';
  const withOwner = sessions.some(({ owner }) => owner.id !== ownId);
  const rows = sessions.map((session) => [
    shortId(session.id),
    stateOf(session),
    age(session.created_at),
    ...(withOwner ? [session.owner.id === ownId ? 'you' : session.owner.email] : []),
    session.harness,
    projects.get(session.project_id) ?? '',
    session.branch ?? '',
    session.title ?? '(no prompt)',
  ]);
  return table(
    ['ID', 'STATE', 'STARTED', ...(withOwner ? ['OWNER'] : []), 'HARNESS', 'PROJECT', 'BRANCH', 'TITLE'],
    rows,
  );
}

export function describeSession(session: Session): string {
  const { model, forked_from: source } = session;
  const isHosted = session.kind === 'hosted';
  const withModel = model ? `, with ${model.provider}/${model.id},` : '';
  const runBy = (isHosted ? 'Hosted' : `${session.harness} ${session.external_id}`) + withModel;
  const branch = session.branch ? `, on branch ${session.branch}` : '';
  return [
    session.title ?? '(no prompt)',
    `${session.id}, ${stateOf(session)}, ${plural(session.prompt_count, 'prompt')}, started ${age(session.created_at)}`,
    `${runBy} in ${session.cwd}${branch}`,
    ...(isHosted
      ? [`Approval ${session.approval_mode}, thinking ${session.thinking}. Tokens: ${describeUsage(session.usage)}`]
      : []),
    ...(source ? [`A fork of ${source.session_id}`] : []),
  ].join('\n');
}

export function describeUsage(usage: Session['usage']): string {
  const {
    input_tokens: fresh = 0,
    cache_creation_input_tokens: written = 0,
    cache_read_input_tokens: read = 0,
  } = usage;
  const count = (tokens = 0): string => tokens.toLocaleString('en-US');
  return `${count(fresh + written + read)} in${read > 0 ? ` (${count(read)} from the cache)` : ''}, ${count(usage.output_tokens)} out`;
}

export function describeDocuments(documents: SessionDocument[]): string {
  return documents.map(({ type, content }) => `# ${type.toUpperCase()}\n\n${content.trim()}`).join('\n\n');
}

export function describeShares({ workspace, users }: SessionShares): string {
  const readers = [...(workspace ? ['everyone in its workspace'] : []), ...users.map(({ email }) => email)];
  return readers.length > 0 ? `Shared with ${readers.join(', ')}.` : 'Not shared.';
}

/** Nothing for an event that a reader of the conversation would not miss. */
export function describeEvent(event: SessionEvent, full: boolean, isOwn: boolean): string | undefined {
  const text = textOf(Array.isArray(event.content) ? (event.content as Content) : []).trim();
  const subagent = event.subagent_id === undefined ? '' : 'subagent ';
  const cut = (whole: string, max: number): string => (full ? whole : clipText(whole, max));

  if (event.type === 'user.message') return `\n${indented(subagent ? 'task:  ' : isOwn ? 'you:   ' : 'user:  ', text)}`;
  if (event.type === 'agent.message') return indented(subagent ? 'sub:   ' : 'agent: ', text);
  const remark = remarkOn(event as LogEvent);
  if (remark) return indented('       ', `(${remark})`);
  if (event.type.endsWith('tool_use')) {
    const input = full ? JSON.stringify(event.input) : cut(gistOf(event.input), LINE).replace(/\s+/g, ' ');
    return `       > ${subagent}${String(event.name)} ${input}`;
  }
  // A person's answer to a question is part of the conversation.
  const matters = full || event.is_error || event.type === 'user.custom_tool_result';
  if (!event.type.endsWith('tool_result') || !matters) return undefined;
  return indented(`         ${event.is_error ? '! ' : ''}`, cut(text, RESULT));
}

function remarkOn(event: LogEvent): string | undefined {
  switch (event.type) {
    case 'user.interrupt':
      return 'interrupted';
    case 'agent.thread_context_compacted':
      return 'context compacted';
    case 'user.tool_confirmation':
      return event.result === 'allow' ? 'allowed' : 'denied';
    case 'session.error':
      return event.error.message;
    case 'session.status_idle':
      return describeStop(event.stop_reason);
    default:
      return undefined;
  }
}

function indented(label: string, text: string): string {
  return label + text.replaceAll('\n', `\n${' '.repeat(label.length)}`);
}
