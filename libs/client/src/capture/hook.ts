import { resolve } from 'node:path';
import { type HookCall, type HookReply, LIMITS, type Recorder } from '#libs/contract';
import { scrubText, withoutToolOutput } from '#libs/redaction';
import { ApiClient } from '../api.js';
import { messageOf } from '../errors.js';
import { sizeOf } from '../files.js';
import { type Account, continuing } from './account.js';
import { fetchBriefing, type HookContext, isFinal, needsBriefing, repeatBriefing } from './briefing.js';
import { orderedId } from './fingerprint.js';
import { LeftOutError } from './gate.js';
import { type Happening, leaveNote, noteIds, readNote } from './inbox.js';
import {
  endAbandoned,
  endLive,
  endReplaced,
  findLive,
  forgetLive,
  type LiveSession,
  missedBriefing,
  saveLive,
} from './live.js';
import { leftOutNotice, machineNotice, pauseNotice, troubleNotice, uploadNotice } from './notices.js';
import { Outbox, prepare } from './outbox.js';
import { currentPause } from './pauses.js';
import { findCaller, identify, isSameProcess } from './processes.js';
import { nameOf, type SessionRef, type Spool } from './spool.js';
import { troubleOf } from './status.js';
import { endsWithText } from './transcript.js';
import { readVerdict } from './verdict.js';
import { hasBacklog, wakeUploader } from './wake.js';

/** Far below any quiet period, and seldom enough that a burst of tool calls starts one uploader. */
const PROGRESS_EVERY_MS = 5000;

// oxlint-disable-next-line no-control-regex -- `\p{Cc}` takes a hook 0.3 ms to compile
const isOneLine = (text: string): boolean => text.isWellFormed() && !/[\x00-\x1f\x7f-\x9f]/.test(text);

async function tryBriefing(spool: Spool, session: LiveSession, fetching: Promise<string>): Promise<HookReply> {
  try {
    return { briefing: await fetching };
  } catch (error) {
    if (error instanceof LeftOutError) return leftOutNotice(session, error.message);
    spool.log(`No briefing: ${messageOf(error)}`);
    return isFinal(error) ? {} : troubleNotice(spool, session, troubleOf(error));
  }
}

/** Of a resumed session whose earlier run has not been sent. The inbox is read first, as notes move out of it. */
function unsentAccount(spool: Spool, session: SessionRef): Account | undefined {
  const name = nameOf(session);
  const notes = noteIds(spool).flatMap((id) => readNote(spool, id) ?? []);
  return (new Outbox(spool, name).oldest() ?? notes.find((note) => nameOf(note) === name))?.account;
}

function sessionOf({ api, spool }: HookContext, recorder: Recorder, call: HookCall, known?: LiveSession): LiveSession {
  const caller = call.pid === undefined ? findCaller() : identify(call.pid);
  const cwd = known?.cwd ?? call.cwd ?? process.cwd();
  const unbriefed = call.moment === 'start' || call.moment === 'prompt';
  const ref = { harness: recorder.harness, externalId: call.externalId };
  return {
    ...ref,
    account: continuing(api.signIn, known?.account ?? unsentAccount(spool, ref)),
    cwd,
    transcript: call.transcript === undefined ? known?.transcript : resolve(cwd, call.transcript),
    process: caller,
    processIsHarness: call.pid !== undefined || isSameProcess(caller, known?.process),
    notedAt: Date.now(),
    briefing: known ? known.briefing : unbriefed ? { id: orderedId(), delivered: false } : undefined,
    told: known?.told,
  };
}

/** Only the start, a compaction and at most the first prompt wait for the server. */
async function answer(
  context: HookContext,
  recorder: Recorder,
  call: HookCall,
  session: LiveSession,
): Promise<HookReply> {
  const { spool } = context;
  if (call.moment === 'start' && recorder.briefsAtPrompt) return {};
  if (call.moment === 'compacted') return tryBriefing(spool, session, repeatBriefing(context, session));
  const catchesUp = call.moment === 'prompt' && !recorder.briefsOnlyAtStart && needsBriefing(session);
  if (call.moment === 'start' || catchesUp) {
    // Saved first: if this process is killed while it waits, the next hook knows that the agent saw nothing.
    saveLive(spool, session);
    return tryBriefing(spool, session, fetchBriefing(context, session, call.moment === 'prompt'));
  }
  return call.moment === 'prompt' ? uploadNotice(spool, session) : {};
}

/** A prompt reaches a transcript that exists. A reply may be late, unless its end is there already. */
function mayBeMissed({ moment, text = '' }: HookCall, { transcript }: LiveSession): boolean {
  if (transcript === undefined || !sizeOf(transcript)) return true;
  return moment === 'turn_end' && !endsWithText(transcript, text);
}

/** While capture is paused a note holds no text, and the briefing waits for the first prompt that is recorded. */
function note(
  spool: Spool,
  call: HookCall,
  session: LiveSession,
  known: LiveSession | undefined,
  paused: boolean,
): void {
  const { moment } = call;
  const events = paused
    ? undefined
    : call.events?.map((event) => prepare({ processed_at: new Date(session.notedAt).toISOString(), ...event }));
  if (moment === 'end') return endLive(spool, session, 'ended', session.notedAt, events);
  const happening: Happening = { moment, at: session.notedAt, events };
  if (call.text && !paused && mayBeMissed(call, session)) happening.text = scrubText(call.text, LIMITS.eventText);
  if (moment === 'start') happening.missedBriefing = known && missedBriefing(known);
  if (moment === 'prompt' && !paused) {
    happening.missedBriefing = missedBriefing(session);
    session.briefing = undefined;
  }
  leaveNote(spool, session, happening);
  saveLive(spool, session);
}

async function record(context: HookContext, recorder: Recorder, call: HookCall): Promise<HookReply> {
  const { spool, uploaderScript } = context;
  const { moment } = call;
  // This session's own earlier run may be among them, and must end before it starts again.
  if (moment === 'start') endAbandoned(spool);
  const known = findLive(spool, { harness: recorder.harness, externalId: call.externalId });
  const isMereSign = moment === 'progress' && !call.events?.length;
  if (isMereSign && known && Math.abs(Date.now() - known.notedAt) < PROGRESS_EVERY_MS) return {};

  const session = sessionOf(context, recorder, call, moment === 'start' ? undefined : known);
  if (moment === 'start' && call.replaces) endReplaced(spool, session);
  const speaks = moment === 'start' || moment === 'prompt';
  const pause = currentPause(spool, session.notedAt);
  let verdict = readVerdict(spool, nameOf(session));
  let reply: HookReply = {};
  if (verdict?.leftOut) {
    if (speaks) reply = leftOutNotice(session, verdict.leftOut);
  } else if (pause) {
    if (speaks) reply = pauseNotice(session, pause);
  } else {
    reply = await answer(context, recorder, call, session);
    if (speaks || moment === 'compacted') verdict = readVerdict(spool, nameOf(session));
  }

  const leftOut = verdict?.leftOut;
  const events = verdict?.toolOutput === false ? call.events?.map(withoutToolOutput) : call.events;
  if (!leftOut) note(spool, { ...call, events }, session, known, pause !== undefined);
  else if (moment === 'end') forgetLive(spool, session);
  else saveLive(spool, session);
  // For a session that is left out, the uploader clears what was spooled before that was known.
  if (!leftOut || hasBacklog(spool)) wakeUploader(spool, uploaderScript);
  return reply;
}

/** Notes what happened, wakes the uploader, and returns what the harness should be told. */
export async function handleHook(
  setting: Omit<HookContext, 'api'>,
  recorder: Recorder,
  call: HookCall,
): Promise<HookReply> {
  const { spool } = setting;
  if (call.externalId.length > LIMITS.name || !isOneLine(call.externalId)) {
    throw new Error(`A session's id must be one line of at most ${LIMITS.name} characters.`);
  }
  let api: ApiClient;
  try {
    api = ApiClient.signedIn(spool.env);
  } catch (error) {
    if (call.moment !== 'start' && call.moment !== 'prompt') return {};
    spool.log(messageOf(error));
    return machineNotice(spool, troubleOf(error), 'Until then, nothing is recorded.');
  }
  return record({ ...setting, api }, recorder, call);
}
