// A transcript may begin with records that belong to another session: a fork's are its parent's, and a continuation's
// were written by `carryover resume`. They give one event, which names that session.
import type { NewEventInput } from '#libs/contract';
import { continuedFrom, forkedFrom } from '../event-shapes.js';
import { recordsIn } from '../look-up.js';
import { remembered } from '../remembered.js';
import { timeIn, type Fields, fieldsOf, stringOf, timeOf } from '../values.js';
import { eventsOf } from './transcript.js';

/** The field that marks a record as written by the resumer. */
export const MARK = 'carryover';

/** The parent's last reply may be stored as a hook's copy, which is a little younger than its record. */
const HOOK_DELAY_MS = 2000;

interface Copied {
  parent?: string;
  lastReply?: unknown;
  lastAt: number;
  /** The time of the fork's first prompt. */
  ownFrom: number;
  final: boolean;
}

/** A fork's records all bear its own id, but the replies that it copied also name the session that asked for them. */
function makerOf(reply: Fields): string | undefined {
  const maker = stringOf(fieldsOf(reply.forkedFrom).sessionId) ?? stringOf(reply.requestSessionId);
  return maker === reply.sessionId ? undefined : maker;
}

const copiedInto = remembered((path): Copied => {
  let copied: Copied = { lastAt: 0, ownFrom: Infinity, final: false };
  for (const record of recordsIn(path)) {
    const at = timeIn(record);
    if (Number.isNaN(at) || record.isSidechain === true) continue;
    if (record.type === 'assistant') {
      const parent = makerOf(record);
      if (!parent) return { ...copied, ownFrom: Math.min(copied.ownFrom, at), final: true };
      copied = { parent, lastReply: record.uuid, lastAt: at, ownFrom: Infinity, final: false };
    } else if (record.type === 'user' && copied.ownFrom === Infinity) {
      if (!record.forkedFrom && eventsOf(record).some(({ type }) => type === 'user.message')) copied.ownFrom = at;
      else copied.lastAt = at;
    }
  }
  return copied;
});

/** Undefined for a record that is the session's own. */
export function eventsOfCopy(record: Fields, path: string): NewEventInput[] | undefined {
  const copied = record.isSidechain === true ? undefined : copiedInto(path);
  if (copied?.parent && timeIn(record) < copied.ownFrom) {
    const isLast = record.type === 'assistant' && record.uuid === copied.lastReply;
    return isLast ? [forkedFrom(copied.parent, Math.min(copied.lastAt + HOOK_DELAY_MS, copied.ownFrom - 1))] : [];
  }
  if (!(MARK in record)) return undefined;
  return continuedFrom(record[MARK]).map((event) => ({ ...event, processed_at: timeOf(record.timestamp) }));
}
