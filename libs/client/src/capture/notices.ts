// What a hook tells the person, each thing once.
import type { HookReply } from '#libs/contract';
import type { LiveSession } from './live.js';
import type { Period } from './pauses.js';
import { nameOf, type Spool } from './spool.js';
import { isNews, readStatus, type Trouble } from './status.js';
import { readVerdict } from './verdict.js';

const KEPT = 'This session is recorded on this machine, and will be sent later.';
const UNBRIEFED = 'This session is still recorded, but gets no briefing.';

export function machineNotice(spool: Spool, trouble: Trouble, consequence: string): HookReply {
  return isNews(spool, trouble) ? { notice: `Carryover: ${trouble.message} ${consequence}` } : {};
}

function sessionNotice(session: LiveSession, topic: string, text: string): HookReply {
  if (session.told === topic) return {};
  session.told = topic;
  return { notice: `Carryover: ${text}` };
}

export function leftOutNotice(session: LiveSession, reason: string): HookReply {
  return sessionNotice(session, 'left_out', `This session is not recorded: ${reason}.`);
}

export function pauseNotice(session: LiveSession, { from }: Period): HookReply {
  const text = 'Capture is paused, so this is not recorded. `carryover capture resume` ends the pause.';
  return sessionNotice(session, `pause ${from}`, text);
}

/** These keep a session from starting, and do not touch one that the server has. */
const barsEntry = ({ kind }: Trouble): boolean => kind === 'maintenance' || kind === 'workspace';
const isOnServer = (spool: Spool, session: LiveSession): boolean => !!readVerdict(spool, nameOf(session))?.pinned;

export function troubleNotice(spool: Spool, session: LiveSession, trouble: Trouble): HookReply {
  if (!barsEntry(trouble)) return machineNotice(spool, trouble, KEPT);
  return sessionNotice(session, trouble.kind, `${trouble.message} ${isOnServer(spool, session) ? UNBRIEFED : KEPT}`);
}

/** Of the uploader's last try. */
export function uploadNotice(spool: Spool, session: LiveSession): HookReply {
  const { trouble } = readStatus(spool);
  return !trouble || (barsEntry(trouble) && isOnServer(spool, session)) ? {} : troubleNotice(spool, session, trouble);
}
