import type { Harness } from '#libs/contract';
import { noteIds, readNote } from './inbox.js';
import { Outbox } from './outbox.js';
import type { Spool } from './spool.js';

export interface Backlog {
  sessions: number;
  /** Notes of hooks count as one event each. */
  events: number;
  oldestAt: string | null;
}

export interface Waiting {
  harness: Harness;
  session: string;
  events: number;
  at: string;
}

/** Without `inbox`, only what an uploader has tried to send, and not what a running session has only just noted. */
export function listWaiting(spool: Spool, { inbox = true } = {}): Waiting[] {
  const waiting: Waiting[] = [];
  for (const note of (inbox ? noteIds(spool) : []).flatMap((id) => readNote(spool, id) ?? [])) {
    waiting.push({ harness: note.harness, session: note.externalId, events: 1, at: note.at });
  }
  for (const outbox of Outbox.all(spool)) {
    for (const file of outbox.files()) {
      const batch = outbox.read(file);
      if (!batch) continue;
      const { harness, external_id: session } = batch.attach;
      waiting.push({ harness, session, events: batch.events.length, at: batch.queuedAt });
    }
  }
  return waiting;
}

export function backlogOf(waiting: Waiting[]): Backlog {
  return {
    sessions: new Set(waiting.map(({ session }) => session)).size,
    events: waiting.reduce((sum, { events }) => sum + events, 0),
    oldestAt: waiting.map(({ at }) => at).sort()[0] ?? null,
  };
}

export const readBacklog = (spool: Spool, options?: { inbox?: boolean }): Backlog =>
  backlogOf(listWaiting(spool, options));
