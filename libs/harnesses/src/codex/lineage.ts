// What a rollout has from another thread: a fork's or a subagent's may begin with a copy of its parent's records.
import type { NewEventInput } from '#libs/contract';
import { continuedFrom, forkedFrom } from '../event-shapes.js';
import { recordsIn } from '../look-up.js';
import { remembered } from '../remembered.js';
import { timeIn, type Fields, fieldsOf, stringOf } from '../values.js';
import { findRollout, isSubagent } from './rollouts.js';

/** The field of the header that names what the resumer has continued, and the start of the ids of what it has copied. */
export const MARK = 'carryover';

/** A copy is written in one go, and no person answers this quickly. */
const PAUSE_MS = 1000;

export interface Lineage {
  /** The header's payload. */
  meta: Fields;
  /** The older format, in which a turn is not told in items. */
  isLegacy: boolean;
  isCopy: (record: Fields) => boolean;
  final: boolean;
}

/** The older format does not say where a copy ends. But ids are ordered by time, so a turn that is its own sorts after it. */
function endOfCopy(records: Iterable<Fields>, header: Fields): number {
  const id = String(fieldsOf(header.payload).id);
  let last = timeIn(header);
  for (const record of records) {
    const { type, turn_id: turn } = fieldsOf(record.payload);
    const isOwnTurn = type === 'task_started' && typeof turn === 'string' && turn[14] === '7' && turn > id;
    if (isOwnTurn || timeIn(record) - last >= PAUSE_MS) return timeIn(record);
    last = timeIn(record);
  }
  return Infinity;
}

export const lineageOf = remembered((path): Lineage => {
  const records = recordsIn(path);
  try {
    const header = records.next().value ?? {};
    const meta = fieldsOf(header.payload);
    const isLegacy = header.type === 'session_meta' ? meta.history_mode !== 'paginated' : !('ordinal' in header);
    if (isLegacy && meta.forked_from_id) {
      const ownFrom = endOfCopy(records, header);
      return { meta, isLegacy, isCopy: (record) => timeIn(record) < ownFrom, final: ownFrom !== Infinity };
    }
    const firstOwn = Number(meta.subagent_history_start_ordinal);
    return { meta, isLegacy, isCopy: ({ ordinal }) => Number(ordinal) < firstOwn, final: 'type' in header };
  } finally {
    records.return(undefined);
  }
});

/** A fork may leave out its parent's last turns. Undefined if it does not, or if that cannot be told. */
function firstLeftOut(meta: Fields, path: string): number | undefined {
  const { thread_id: parent, end_ordinal_exclusive: end } = fieldsOf(meta.history_base);
  const file = typeof parent === 'string' && typeof end === 'number' && findRollout(path, parent);
  for (const record of file ? recordsIn(file) : []) {
    const opensTurn = fieldsOf(record.payload).type === 'task_started';
    if (opensTurn && Number(record.ordinal) >= Number(end)) return timeIn(record) || undefined;
  }
  return undefined;
}

export function originOf(header: Fields, path: string): NewEventInput[] {
  const meta = fieldsOf(header.payload);
  const parent = stringOf(meta.forked_from_id);
  if (isSubagent(meta)) return [];
  if (!parent) return continuedFrom(meta[MARK]);
  return [forkedFrom(parent, (firstLeftOut(meta, path) ?? (timeIn(header) || Date.now())) - 1)];
}
