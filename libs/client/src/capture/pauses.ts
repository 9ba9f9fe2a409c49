// The times at which capture was paused. Past ones are kept, since a transcript may be read long afterwards.
import { join } from 'node:path';
import { modifiedAt, parseObject, readIfExists, writePrivate } from '../files.js';
import type { Spool } from './spool.js';

/** In milliseconds since 1970. */
export interface Period {
  from: number;
  /** Null while it has no end. */
  until: number | null;
}

const VERSION = 1;

const pathOf = (spool: Spool): string => join(spool.home, 'pauses.json');

/** Whether the period holds any moment from `first` to `last`. */
export const touches = ({ from, until }: Period, first: number, last = first): boolean =>
  from <= last && first < (until ?? Infinity);

export function readPauses(spool: Spool): Period[] {
  const text = readIfExists(pathOf(spool));
  if (text === undefined) return [];
  const pauses = parseObject(text)?.pauses as (Period | null)[] | undefined;
  if (Array.isArray(pauses) && pauses.every((pause) => Number.isFinite(pause?.from))) return pauses as Period[];
  // A damaged file may have held a pause, so it counts as one.
  return [{ from: Math.floor(modifiedAt(pathOf(spool)) ?? 0), until: null }];
}

export function currentPause(spool: Spool, now = Date.now()): Period | undefined {
  return readPauses(spool).find((pause) => touches(pause, now));
}

function save(spool: Spool, pauses: Period[]): void {
  writePrivate(pathOf(spool), JSON.stringify({ version: VERSION, pauses }), { flush: true });
}

/** During a pause, this only changes its end. */
export function pauseCapture(spool: Spool, forMs?: number): Period {
  const now = Date.now();
  const pause = { from: currentPause(spool, now)?.from ?? now, until: forMs === undefined ? null : now + forMs };
  save(spool, [...readPauses(spool).filter((other) => !touches(other, now)), pause]);
  return pause;
}

/** False if it was not paused. */
export function resumeCapture(spool: Spool): boolean {
  if (!currentPause(spool)) return false;
  pauseCapture(spool, 0);
  return true;
}
