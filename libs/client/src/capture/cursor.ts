import { rmSync } from 'node:fs';
import type { AttachSessionInput } from '#libs/contract';
import { readJson, writePrivate } from '../files.js';
import type { GapState } from './gaps.js';
import type { Spool } from './spool.js';
import type { Position } from './transcript.js';
import type { TurnState } from './turn.js';

/** How far the uploader has come with a session. If it is lost, the transcript is sent again, which is harmless. */
export interface Cursor {
  positions: Record<string, Position>;
  turn: TurnState;
  gaps: GapState;
  attach?: AttachSessionInput;
  /** A fingerprint of the last one sent. */
  gitState?: string;
  /** The server's id for the session, and the key that it was given to. */
  remote?: { keyId: string; id: string };
  /** The code with which the server refused the session for good. Nothing more of it is read. */
  final?: string;
}

export const newCursor = (): Cursor => ({ positions: {}, turn: { sentEarly: [], read: [] }, gaps: { periods: [] } });

export function readCursor(spool: Spool, name: string): Cursor {
  return { ...newCursor(), ...readJson<Cursor>(spool.path('cursors', `${name}.json`)) };
}

export function forgetCursor(spool: Spool, name: string): void {
  rmSync(spool.path('cursors', `${name}.json`), { force: true });
}

export function saveCursor(spool: Spool, name: string, cursor: Cursor): void {
  writePrivate(spool.path('cursors', `${name}.json`), JSON.stringify(cursor));
}
