import { plural, type CaptureHealth } from '#libs/contract';
import { DAY_MS } from '../numbers.js';
import type { Tone } from '../ui/index.js';

const HOUR_MS = 3_600_000;
/** A drop is counted for ever, so an old one is no longer trouble. */
const RECENT_MS = 7 * DAY_MS;

export interface Problem {
  state: string;
  tone: Tone;
  what: string;
  remedy: string;
  /** To run on that machine. */
  command?: string;
}

type Cause = Pick<Problem, 'what' | 'remedy' | 'command'>;

const DOCTOR = 'carryover doctor';
const UNKNOWN_CAUSE: Cause = { what: 'They have not been sent.', remedy: 'To find the cause, run', command: DOCTOR };
const CAUSES = new Map<string | null, Cause>([
  ['sign_in', { what: 'Its sign-in has ended.', remedy: 'To send them, run', command: 'carryover login' }],
  ['rate_limit', { what: 'It has met the limit on requests.', remedy: 'It tries again by itself.' }],
  [
    'maintenance',
    { what: 'The server was under maintenance.', remedy: 'To send them now, run', command: 'carryover flush' },
  ],
  [
    'storage',
    { what: 'The tenant’s storage is full.', remedy: 'Delete old sessions, or ask the operator for a higher quota.' },
  ],
  [
    'workspace',
    {
      what: 'Their workspace is removed or closed to this member.',
      remedy: 'An admin can restore it, or add them to it.',
    },
  ],
  ['server', { ...UNKNOWN_CAUSE, what: 'The server did not take them.' }],
]);

const ageOf = (at: string): number => Date.now() - Date.parse(at);

function waiting({ harnesses, trouble }: CaptureHealth): Problem | undefined {
  const held = harnesses.filter(({ oldest_waiting_at: since }) => since && (trouble ?? ageOf(since) > HOUR_MS));
  if (held.length === 0) return undefined;
  const count = held.reduce((sum, { waiting_events }) => sum + waiting_events, 0);
  const cause = CAUSES.get(trouble) ?? UNKNOWN_CAUSE;
  return {
    ...cause,
    state: 'Stuck',
    tone: 'warning',
    what: `${plural(count, 'event waits', 'events wait')} on this machine. ${cause.what}`,
  };
}

function dropping({ harnesses }: CaptureHealth): Problem | undefined {
  if (!harnesses.some(({ last_drop_at: at }) => at && ageOf(at) < RECENT_MS)) return undefined;
  const what = 'Events were dropped in the last week, so a session has gaps.';
  return { state: 'Dropping', tone: 'danger', what, remedy: 'To see why, run', command: DOCTOR };
}

function silence({ reported_at: at }: CaptureHealth): Problem | undefined {
  if (ageOf(at) < RECENT_MS) return undefined;
  const what = `No report for ${Math.floor(ageOf(at) / DAY_MS)} days. It is unused, signed out, or cannot reach the server.`;
  return { state: 'Silent', tone: 'neutral', what, remedy: 'If it is in use, run', command: DOCTOR };
}

/** The gravest first. */
export function problemsOf(machine: CaptureHealth): Problem[] {
  return [dropping, waiting, silence].flatMap((check) => check(machine) ?? []);
}
