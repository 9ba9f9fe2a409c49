import { plural, textOf, type Content, type Session, type SessionEvent, type SessionShares } from '#libs/contract';
import { clipText } from '#libs/redaction';
import { age } from '../format.js';
import { shortId } from '../lookup.js';
import { table } from '../output.js';

const LINE = 160;
const RESULT = 400;

function stateOf(session: Session): string {
  if (session.archived_at) return 'archived';
  if (session.state !== 'open') return session.state;
  return session.active ? 'active' : 'quiet';
}

export function describeSessions(sessions: Session[], projects: Map<string, string>, ownId: string): string {
  if (sessions.length === 0) return 'No sessions. `carryover connect claude-code` starts recording them.';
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
  const branch = session.branch ? `, on branch ${session.branch}` : '';
  return [
    session.title ?? '(no prompt)',
    `${session.id}, ${stateOf(session)}, ${plural(session.prompt_count, 'prompt')}, started ${age(session.created_at)}`,
    `${session.harness} ${session.external_id} in ${session.cwd}${branch}`,
  ].join('\n');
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
  if (event.type === 'user.interrupt') return '       (interrupted)';
  if (event.type === 'agent.thread_context_compacted') return '       (context compacted)';
  if (event.type.endsWith('tool_use')) {
    const input = full ? JSON.stringify(event.input) : cut(gistOf(event.input), LINE).replace(/\s+/g, ' ');
    return `       > ${subagent}${String(event.name)} ${input}`;
  }
  if (!event.type.endsWith('tool_result') || !(full || event.is_error)) return undefined;
  return indented(`         ${event.is_error ? '! ' : ''}`, cut(text, RESULT));
}

function gistOf(input: unknown): string {
  const { command, file_path: file, path, pattern, query, url } = Object(input) as Record<string, unknown>;
  return [command, file, pattern, path, query, url].find((value) => typeof value === 'string') ?? JSON.stringify(input);
}

function indented(label: string, text: string): string {
  return label + text.replaceAll('\n', `\n${' '.repeat(label.length)}`);
}
