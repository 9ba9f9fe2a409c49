// A session as Markdown. Whatever a person, a model or a tool wrote stands in code, where no renderer takes it for markup.
import type { Session, SessionEvent } from '#libs/contract';
import { plainTextOf } from '#libs/harnesses';

/** Longer than any run of backticks in the text. */
function fenceFor(text: string, shortest: number): string {
  const runs = text.match(/`+/g) ?? [];
  return '`'.repeat(runs.reduce((length, run) => Math.max(length, run.length + 1), shortest));
}

function block(text: string, language = 'text'): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${text.replace(/\r\n?/g, '\n').trimEnd()}\n${fence}\n\n`;
}

function span(value: unknown): string {
  const text = String(value).replace(/\s+/g, ' ').trim();
  const fence = fenceFor(text, 1);
  return fence.length > 1 ? `${fence} ${text} ${fence}` : `${fence}${text || ' '}${fence}`;
}

export function markdownHeader(session: Session): string {
  const { model, forked_from: source } = session;
  const facts = {
    Session: session.id,
    Owner: session.owner.email,
    Harness: `${session.harness} ${session.external_id}`,
    Model: model && `${model.provider}/${model.id}`,
    Folder: session.cwd,
    Branch: session.branch,
    Started: session.created_at,
    'Goes on from': source?.session_id,
  };
  const lines = Object.entries(facts).flatMap(([name, value]) => (value ? [`- ${name}: ${span(value)}\n`] : []));
  return `# ${session.title ? span(session.title) : 'Session'}\n\n${lines.join('')}\n`;
}

/** Empty for an event that a reader of the conversation would not miss. */
export function markdownOf(event: SessionEvent): string {
  const { type } = event;
  const text = plainTextOf(event);
  const inSubagent = event.subagent_id !== undefined;
  const part = (name: string, body: string): string => `**${name}**${inSubagent ? ' (subagent)' : ''}\n\n${body}`;

  if (type === 'user.message' && !inSubagent) return `## User, ${event.processed_at}\n\n${block(text)}`;
  if (type === 'user.message') return part('Task', block(text));
  if (type === 'agent.message') return part('Agent', block(text));
  if (type === 'system.message') return part('System', block(text));
  if (type === 'carryover.command') return part('Command', block(String(event.text)));
  if (type === 'user.interrupt') return part('Interrupted', '');
  if (type === 'agent.thread_context_compacted') return part('Context compacted', text && block(text));
  if (type.endsWith('tool_use'))
    return part(`Tool call: ${span(event.name)}`, block(JSON.stringify(event.input ?? {}, null, 2), 'json'));
  if (type.endsWith('tool_result')) return part(event.is_error ? 'Tool error' : 'Tool result', text && block(text));
  return '';
}
