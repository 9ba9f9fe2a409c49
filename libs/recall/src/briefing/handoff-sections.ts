import { describeLists, describeOrigin, type Handoff } from '#libs/contract';
import type { Obstacle } from '#libs/handoffs';
import { fence, inert, inertLine } from '../fence.js';
import { clipToBytes, costOf, linesWithin, SEPARATOR } from './budget.js';

const SUMMARY_AND_LISTS_BYTES = 6000;
const LISTS_BYTES = 2200;
const FEWEST_BYTES = 200;
const WAITING_BYTES = 1200;
const ITEMS_SHOWN = 12;

export interface Waiting {
  handoff: Handoff;
  obstacle: Obstacle | undefined;
}

/** It always fits in `room`: the session holds the handoff by now, and would use it up unseen. */
export function heldSection(handoff: Handoff, room: number): string {
  const bytes = Math.min(SUMMARY_AND_LISTS_BYTES, room - costOf(framed(handoff, '', true)) - SEPARATOR.length);
  if (bytes < FEWEST_BYTES) return `## Handoff\nThis session now holds ${handoff.id}. Read it with \`read_handoff\`.`;
  // Made inert before it is measured, since that can lengthen it.
  const [wholeSummary, wholeLists] = [inert(handoff.summary.trim()), inert(describeLists(handoff))];
  const lists = clipToBytes(inert(describeLists(handoff, ITEMS_SHOWN)), Math.min(LISTS_BYTES, Math.floor(bytes / 2)));
  const summary = clipToBytes(wholeSummary, bytes - Buffer.byteLength(lists));
  return framed(handoff, summary + SEPARATOR + lists, summary !== wholeSummary || lists !== wholeLists);
}

function framed(handoff: Handoff, body: string, isShortened: boolean): string {
  return [
    '## Handoff',
    `${inertLine(describeOrigin(handoff))}. It is now this session's: if the user's request goes on with this work, ` +
      `start from it.${isShortened ? ' It is shortened here, and `read_handoff` has it whole.' : ''}`,
    fence('handoff', { id: handoff.id, as_of: handoff.as_of, cwd: handoff.cwd }, body),
  ].join('\n');
}

export function lostSection({ id, state, accepted_by_user: holder, accepted_by_session_id: session }: Handoff): string {
  const fate = holder
    ? `${inertLine(holder.email, 100)} has taken it${session ? ` in the session ${session}` : ''}`
    : `it is now ${state === 'open' ? 'waiting for another session' : state}`;
  return (
    `## The handoff ${id} is no longer this session's\n` +
    `It went back because no prompt came, and ${fate}. Tell the user before you do any of its work.`
  );
}

const REASONS: Record<Obstacle, string> = {
  elsewhere: 'not for this folder',
  other_branch: 'another branch',
  other_harness: 'for another harness',
  source_active: 'that session is still active',
};

export function waitingSection(waiting: Waiting[]): string {
  const lines = waiting.map(({ handoff, obstacle }) => {
    const reason = obstacle ? ` (${REASONS[obstacle]})` : '';
    return `- ${handoff.id} ${JSON.stringify(inertLine(handoff.title))}. ${inertLine(describeOrigin(handoff))}${reason}.`;
  });
  const shown = linesWithin(lines, WAITING_BYTES);
  return [
    '## Other open handoffs',
    'This session does not hold these. Take one with `accept_handoff` only if the user wants that work done here.',
    ...shown,
    ...(shown.length < lines.length ? ['There are more: see `list_handoffs`.'] : []),
  ].join('\n');
}
