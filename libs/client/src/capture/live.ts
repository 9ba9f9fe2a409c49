import { rmSync, utimesSync } from 'node:fs';
import { modifiedAt, namesIn, readIfExists, readJson, writePrivate } from '../files.js';
import { type Happening, leaveNote, type Source } from './inbox.js';
import { hasGone, isSameProcess, type ProcessRef } from './processes.js';
import { nameOf, type SessionRef, type Spool } from './spool.js';

/** Kept from a session's start to its first prompt. */
export interface BriefingState {
  id: string;
  /** The agent has seen whatever was claimed under this id. */
  delivered: boolean;
  /** From this time on, the server may have taken the delivered handoff back. */
  lapsesAt?: number;
}

/** What the hooks of a running session remember. */
export interface LiveSession extends Source {
  process: ProcessRef;
  /** Until the harness names its process, or the same one has run two hooks, it may be a short-lived wrapper. */
  processIsHarness: boolean;
  /** When its last note was left. Kept as the file's time, so that most hooks need not write the file. */
  notedAt: number;
  briefing?: BriefingState;
  /** What the person was last told about this session. */
  told?: string;
}

const pathOf = (spool: Spool, session: SessionRef): string => spool.path('live', `${nameOf(session)}.json`);

function read(path: string): LiveSession | undefined {
  const session = readJson<LiveSession>(path);
  return session?.process ? { ...session, notedAt: Math.round(modifiedAt(path) ?? 0) } : undefined;
}

export const findLive = (spool: Spool, session: SessionRef): LiveSession | undefined => read(pathOf(spool, session));

export function listLive(spool: Spool): LiveSession[] {
  return namesIn(spool.path('live')).flatMap((name) => read(spool.path('live', name)) ?? []);
}

export function saveLive(spool: Spool, { notedAt, ...session }: LiveSession): void {
  const path = pathOf(spool, session);
  const text = JSON.stringify(session);
  if (readIfExists(path) !== text) writePrivate(path, text);
  utimesSync(path, notedAt / 1000, notedAt / 1000);
}

export function missedBriefing({ briefing }: LiveSession): string | undefined {
  return briefing?.delivered === false ? briefing.id : undefined;
}

export function forgetLive(spool: Spool, session: SessionRef): void {
  rmSync(pathOf(spool, session), { force: true });
}

export function endLive(
  spool: Spool,
  session: LiveSession,
  reason: 'ended' | 'process_gone',
  at: number,
  events?: Happening['events'],
): void {
  leaveNote(spool, session, { moment: 'end', at, reason, events, missedBriefing: missedBriefing(session) });
  forgetLive(spool, session);
}

/** One process may serve several terminals. Of its sessions in that folder, the one last heard from is the one cleared. */
export function endReplaced(spool: Spool, successor: LiveSession): void {
  const [replaced] = listLive(spool)
    .filter(({ harness, externalId }) => harness === successor.harness && externalId !== successor.externalId)
    .filter(({ process, cwd }) => isSameProcess(process, successor.process) && cwd === successor.cwd)
    .sort((a, b) => b.notedAt - a.notedAt);
  if (replaced) endLive(spool, replaced, 'ended', successor.notedAt);
}

/** The sessions whose harness was killed. */
export function listAbandoned(spool: Spool): LiveSession[] {
  return listLive(spool).filter((session) => session.processIsHarness && hasGone(session.process));
}

/** Ends them as of their last sign of life. */
export function endAbandoned(spool: Spool): void {
  for (const session of listAbandoned(spool)) {
    const lastAlive = Math.max(session.notedAt, modifiedAt(session.transcript) ?? 0) + 1;
    endLive(spool, session, 'process_gone', Math.min(lastAlive, Date.now()));
  }
}
