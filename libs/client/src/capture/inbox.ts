import { rmSync } from 'node:fs';
import type { CloseSession, Moment, NewEventInput } from '#libs/contract';
import { namesIn, readJson, sizeOf, writePrivate } from '../files.js';
import type { Account } from './account.js';
import { orderedId } from './fingerprint.js';
import type { SessionRef, Spool } from './spool.js';

export interface Source extends SessionRef {
  account: Account;
  /** Where the session started. The agent's own `cd` does not move it to another project. */
  cwd: string;
  transcript?: string;
}

export interface Happening {
  moment: Moment;
  /** In milliseconds since 1970: spelling a date makes Node load its time zones, which a hook can do without. */
  at: number;
  /** Redacted. */
  text?: string;
  /** Redacted. */
  events?: NewEventInput[];
  missedBriefing?: string;
  reason?: CloseSession['reason'];
}

/** What a hook leaves for the uploader. */
export interface Note extends Source, Omit<Happening, 'at'> {
  id: string;
  at: string;
  /** How long the transcript was, which places the note among its records. */
  offset: number;
}

export function leaveNote(spool: Spool, source: Source, happening: Happening): void {
  const { harness, externalId, account, cwd, transcript } = source;
  const offset = sizeOf(transcript) ?? 0;
  const note = { id: orderedId(), harness, externalId, account, cwd, transcript, offset, ...happening };
  writePrivate(spool.path('inbox', `${note.id}.json`), JSON.stringify(note));
}

export const noteIds = (spool: Spool): string[] =>
  namesIn(spool.path('inbox')).flatMap((name) => (/^\d.*\.json$/.test(name) ? [name.replace(/\.json$/, '')] : []));

export function readNote(spool: Spool, id: string): Note | undefined {
  const note = readJson<Omit<Note, 'at'> & Happening>(spool.path('inbox', `${id}.json`));
  if (typeof note?.externalId !== 'string' || !note.account || !Number.isFinite(note.at)) return undefined;
  return { ...note, id, at: new Date(note.at).toISOString() };
}

export function removeNote(spool: Spool, id: string): void {
  rmSync(spool.path('inbox', `${id}.json`), { force: true });
}
