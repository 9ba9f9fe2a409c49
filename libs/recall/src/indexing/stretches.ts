// A log is indexed in stretches: one for each turn, or several if the turn is long. So no document is large, nothing in
// the middle of a long turn is lost, and each new event costs one short stretch to index again.
import { NewEvent, type SessionEvent } from '#libs/contract';
import { CALL_REFERENCES, isPrompt } from '#libs/sessions';
import { excerptOf, isRecall } from './excerpts.js';

const FULL_CHARACTERS = 6000;
const FULL_EVENTS = 100;

/** Where a stretch starts. */
export interface Mark {
  seq: number;
  turn: number;
}

export interface Stretch extends Mark {
  text: string;
  /** Of its latest event. */
  at: string;
}

export const opensTurn = (event: SessionEvent): boolean =>
  event.type === 'user.message' && isPrompt(NewEvent.safeParse(event).data);

/** `events` start at `from`, which is a stretch's start, or turn 0 before the log's first event. */
export function stretchesOf(events: SessionEvent[], from: Mark): Stretch[] {
  const stretches: Stretch[] = [];
  const recalls = new Set<unknown>();
  let { turn } = from;
  let count = 0;
  for (const event of events) {
    const isNewTurn = event.seq > from.seq && opensTurn(event);
    if (isNewTurn) turn += 1;
    const callId = CALL_REFERENCES.map((name) => event[name]).find(Boolean);
    let last = stretches.at(-1);
    // The result of a search stays with its call, by which alone it is known.
    const isFull = last && (last.text.length >= FULL_CHARACTERS || count >= FULL_EVENTS) && !recalls.has(callId);
    if (!last || isNewTurn || isFull) {
      stretches.push((last = { seq: event.seq, turn, text: '', at: event.processed_at }));
      count = 0;
    }
    count += 1;
    if (isRecall(event)) recalls.add(event.id);
    const excerpt = recalls.has(event.id) || recalls.delete(callId) ? '' : excerptOf(event);
    if (excerpt)
      Object.assign(last, { text: last.text ? `${last.text}\n${excerpt}` : excerpt, at: event.processed_at });
  }
  return stretches;
}
