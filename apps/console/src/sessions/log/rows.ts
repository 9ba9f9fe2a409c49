// A session's events as the rows that a reader sees.
import { describeStop, textOf, type Call, type Content, type LogEvent, type SessionEvent } from '#libs/contract';
import type { Tone } from '../../ui/index.js';

export interface Outcome {
  text: string;
  failed: boolean;
  /** Set where the result is the server's and not the tool's own. */
  instead: unknown;
}

export type Said = { kind: 'prompt' | 'reply'; text: string };
export type Aside = { kind: 'aside'; about: 'thinking' | 'briefing' | 'summary' | 'note'; title: string; text: string };
export type Remark = { kind: 'remark'; tone: Tone; text: string };
export type Handed = { kind: 'handoff'; text: string; handoffId: string };
export type Called = { kind: 'call'; call: Call; outcome?: Outcome; decision?: unknown };
type Body = Said | Aside | Remark | Handed | Called;

export interface Place {
  id: string;
  /** A preview has neither of these. */
  seq?: number;
  at?: string;
  isSubagent?: boolean;
}
export type Row = Place & Body;

/** A harness's events may hold anything. Pictures and documents are only named. */
export function contentOf({ content }: SessionEvent): string {
  const blocks = Array.isArray(content) ? (content as Content).filter(Boolean) : [];
  return blocks
    .map((block) => textOf([block]) || (block.type === 'text' ? '' : `[${block.type}]`))
    .join('\n')
    .trim();
}

export function outcomeOf(result: SessionEvent): Outcome {
  return { text: contentOf(result), failed: result.is_error === true, instead: result.outcome };
}

const remark = (text: string | undefined, tone: Tone = 'neutral'): Remark | undefined =>
  text ? { kind: 'remark', tone, text } : undefined;

const aside = (about: Aside['about'], title: string, text: string): Aside | undefined =>
  text ? { kind: 'aside', about, title, text } : undefined;

const BRIEFING_TAGS = /^<\/?carryover-briefing[^>\n]*>$/gm;

const HANDOFF_NOTES: Record<string, string> = {
  'carryover.handoff_received': 'Received a handoff',
  'carryover.handoff_given_back': 'Gave a handoff back unused',
  'carryover.handoff_lost': 'Could not have its handoff again',
};

/** Nothing for an event that a reader would not miss. */
export function bodyOf(event: SessionEvent): Body | undefined {
  const text = contentOf(event);
  const handed = HANDOFF_NOTES[event.type];
  if (handed) return { kind: 'handoff', text: handed, handoffId: String(event.handoff_id) };
  if (event.type === 'carryover.session_ended') return remark('The session ended');

  const known = event as LogEvent;
  switch (known.type) {
    case 'user.message':
      return { kind: 'prompt', text };
    case 'agent.message':
      return text ? { kind: 'reply', text } : undefined;
    case 'agent.thinking':
      return aside('thinking', 'Thinking', text);
    case 'system.message':
      return aside('note', 'System note', text);
    case 'carryover.briefed':
      return aside('briefing', 'Briefing', known.text.replace(BRIEFING_TAGS, '').trim());
    case 'agent.thread_context_compacted':
      return aside('summary', 'Earlier turns were summarised', text) ?? remark('Earlier turns were summarised');
    case 'carryover.command':
      return remark(known.text, known.ok ? 'neutral' : 'warning');
    case 'user.interrupt':
      return remark('Interrupted', 'warning');
    case 'session.status_rescheduled':
      return remark(`${known.cause.message} Trying again.`, 'warning');
    case 'session.error':
      return remark(known.error.message, 'danger');
    case 'session.status_idle':
      return remark(describeStop(known.stop_reason), 'warning');
    default:
      return event.type.startsWith('agent.') ? aside('note', event.type, text) : undefined;
  }
}
