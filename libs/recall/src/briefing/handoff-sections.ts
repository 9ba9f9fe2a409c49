import { describeLists, describeOrigin, type Handoff } from '#libs/contract';
import type { Obstacle } from '#libs/handoffs';
import { fence, inert, inertLine } from '../fence.js';
import { clipToBytes, linesWithin } from './budget.js';

const SUMMARY_AND_LISTS_BYTES = 6000;
const LISTS_BYTES = 2200;
const WAITING_BYTES = 1200;
const ITEMS_SHOWN = 12;

export interface Waiting {
  handoff: Handoff;
  obstacle: Obstacle | undefined;
}

export function heldSection(handoff: Handoff): string {
  // Made inert before it is measured, since that can lengthen it.
  const [wholeSummary, wholeLists] = [inert(handoff.summary.trim()), inert(describeLists(handoff))];
  const lists = clipToBytes(inert(describeLists(handoff, ITEMS_SHOWN)), LISTS_BYTES);
  const summary = clipToBytes(wholeSummary, SUMMARY_AND_LISTS_BYTES - Buffer.byteLength(lists));
  const shortened = summary !== wholeSummary || lists !== wholeLists;
  return [
    '## Handoff',
    `${inertLine(describeOrigin(handoff))}. It is now this session's: if the user's request goes on with this work, ` +
      `start from it.${shortened ? ' It is shortened here, and `read_handoff` has it whole.' : ''}`,
    fence('handoff', { id: handoff.id, as_of: handoff.as_of, cwd: handoff.cwd }, `${summary}\n\n${lists}`),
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
