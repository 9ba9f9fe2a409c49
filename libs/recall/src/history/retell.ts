// A log, retold as plain messages. A vendor's API may refuse another's tool names, call ids or thinking, but never text.
import { textOf, type Content, type HistoryMessage, type SessionEvent } from '#libs/contract';
import { cleanText, clipText } from '#libs/redaction';
import { fence } from '../fence.js';
import { CALLS, errorLinesOf, RESULTS } from '../tool-events.js';

const CALL_SHOWN = 2000;
const NO_REPLY = '(This turn ended without a reply.)';

export const RETOLD_TYPES = ['user.message', 'user.interrupt', 'system.message', 'agent.message', ...CALLS, ...RESULTS];

function wordsOf(event: SessionEvent): string {
  const blocks = (event.content ?? []) as Content;
  const others = blocks.filter(({ type }) => type !== 'text').map(({ type }) => `[${clipText(type, 20)} left out]`);
  return cleanText([textOf(blocks), ...others].filter(Boolean).join('\n')).trim();
}

/** The middle of a long output is cut, but for its errors, which are what a search finds it by. */
function shortOutput(output: string, length: number): string {
  const half = Math.floor(length / 2);
  const errors = output.length > length && errorLinesOf(output, clipText(output, half));
  if (!errors) return clipText(output, length);
  return `${clipText(output, half)}\n${clipText(`From the part that is cut:\n${errors}`, half - 1)}`;
}

/** What a tool gave back is never put in the person's mouth, where it would count as an instruction. */
export function retell(event: SessionEvent, longest: number): HistoryMessage | undefined {
  const { type } = event;
  if (event.subagent_id !== undefined) return undefined;
  if (type === 'user.interrupt') return { role: 'assistant', text: '(The person interrupted this turn.)' };
  const short = (text: string): string => clipText(text, Math.min(CALL_SHOWN, longest));
  if (CALLS.includes(type)) {
    const input = short(JSON.stringify(event.input ?? {}));
    return { role: 'assistant', text: fence('past-call', { tool: String(event.name) }, input) };
  }
  const words = wordsOf(event);
  if (RESULTS.includes(type)) {
    const output = shortOutput(words, Math.min(CALL_SHOWN, longest));
    return { role: 'assistant', text: fence('past-result', { failed: event.is_error ? 'true' : null }, output) };
  }
  if (words === '') return undefined;
  if (type === 'system.message') return { role: 'assistant', text: fence('past-note', {}, short(words)) };
  return { role: type === 'user.message' ? 'user' : 'assistant', text: clipText(words, longest) };
}

/** Messages that alternate, from the person's to the agent's, as every harness wants them. */
export function alternate(opening: string, parts: HistoryMessage[]): HistoryMessage[] {
  const messages: HistoryMessage[] = [{ role: 'user', text: opening }];
  for (const part of parts) {
    const last = messages.at(-1);
    if (last?.role === part.role) last.text += `\n\n${part.text}`;
    else messages.push({ ...part });
  }
  return messages.at(-1)?.role === 'user' ? [...messages, { role: 'assistant', text: NO_REPLY }] : messages;
}
