import type { Attachment, Location } from '#libs/contract';
import type { ApiClient } from '../api.js';
import { ApiError } from '../errors.js';
import { locate } from '../git.js';
import { markStale } from '../staleness.js';
import { Gate } from './gate.js';
import { endAbandoned, type LiveSession } from './live.js';
import { remoteOf } from './rules.js';
import { nameOf, type Spool } from './spool.js';
import { letSpoolDrain, pause } from './wake.js';

/** From the start of the hook's process. What is left of two seconds is for a busy machine to start and end it. */
const DRAIN_BY_MS = 1100;
const ANSWER_BY_MS = 1700;
const MARKED_BY_MS = 1800;
/** The server counts the quiet period from a moment that the hook can only estimate. */
const QUIET_MARGIN = 0.9;

export interface HookContext {
  spool: Spool;
  api: ApiClient;
  uploaderScript: string;
  /** When the hook's process started. */
  startedAt: number;
}

/** The server will never record this session again. */
export function isFinal(error: unknown): error is ApiError {
  return error instanceof ApiError && (error.code === 'session_deleted' || error.code === 'session_read_only');
}

export function needsBriefing({ briefing }: LiveSession): boolean {
  return briefing !== undefined && (!briefing.delivered || Date.now() >= (briefing.lapsesAt ?? Infinity));
}

const timeLeft = ({ startedAt }: HookContext): number => Math.max(1, startedAt + ANSWER_BY_MS - Date.now());
const gateOf = (context: HookContext): Gate =>
  new Gate(context.spool, context.api, () => ({ timeoutMs: timeLeft(context) }));

async function admit(context: HookContext, gate: Gate, session: LiveSession): Promise<Location> {
  const location = await Promise.race([locate(session.cwd), pause(timeLeft(context))]);
  if (!location) throw new Error(`Git took too long in ${session.cwd}.`);
  await gate.admit(nameOf(session), session.account.workspace, remoteOf(location));
  return location;
}

/** `claim` is a promise so that git and the rules can be asked while the spool drains. */
async function attach(
  context: HookContext,
  gate: Gate,
  session: LiveSession,
  claim: Promise<boolean>,
): Promise<Attachment> {
  const [location, claiming] = await Promise.all([admit(context, gate, session), claim]);
  const attachment = await gate.attach(nameOf(session), session.account.workspace, {
    ...location,
    harness: session.harness,
    external_id: session.externalId,
    claim: claiming,
    at: new Date(session.notedAt).toISOString(),
    briefing_id: claiming ? session.briefing?.id : undefined,
  });
  const timeToMark = Math.max(1, context.startedAt + MARKED_BY_MS - Date.now());
  return { ...attachment, briefing: await markStale(location, attachment, timeToMark) };
}

/** For an agent that has lost its context. It claims nothing. */
export async function repeatBriefing(context: HookContext, session: LiveSession): Promise<string> {
  return (await attach(context, gateOf(context), session, Promise.resolve(false))).briefing;
}

/**
 * Lets this machine's earlier sessions reach the server, then asks for the briefing and notes the outcome in `session`.
 * While they are still on their way, a claim could take an older handoff than theirs, so it is left to the last try.
 */
export async function fetchBriefing(context: HookContext, session: LiveSession, lastTry: boolean): Promise<string> {
  const { spool, uploaderScript, startedAt } = context;
  const gate = gateOf(context);
  // Each start renews the rules. If this session needs them, the gate reports a failure.
  const renewal = lastTry ? undefined : gate.rules().catch(() => undefined);
  endAbandoned(spool);
  const claim = letSpoolDrain(spool, uploaderScript, startedAt + DRAIN_BY_MS).then((drained) => drained || lastTry);
  const { briefing, handoff, quiet_period_seconds: quietSeconds } = await attach(context, gate, session, claim);
  await renewal;
  if (session.briefing && (await claim)) {
    session.briefing.delivered = true;
    if (handoff) session.briefing.lapsesAt = startedAt + quietSeconds * 1000 * QUIET_MARGIN;
  }
  return briefing;
}
