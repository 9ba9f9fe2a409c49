import { describeAge, describeHandoff, describeOrigin, describeStanding, shortId, type Handoff } from '#libs/contract';
import { table } from '../output.js';

export function describeList(handoffs: Handoff[], projects: Map<string, string>, filtered: boolean): string {
  if (handoffs.length === 0 && filtered) return 'No handoffs match.';
  if (handoffs.length === 0)
    return 'No handoffs. A recorded session leaves one, and so does `carryover handoff create`.';
  const rows = handoffs.map((handoff) => [
    shortId(handoff.id),
    handoff.state,
    describeAge(handoff.age_seconds),
    handoff.from_user.email,
    handoff.accepted_by_user?.email ?? handoff.to_user_email ?? 'anyone',
    projects.get(handoff.project_id ?? '') ?? '',
    handoff.branch ?? '',
    handoff.title,
  ]);
  return table(['ID', 'STATE', 'LEFT', 'FROM', 'TO', 'PROJECT', 'BRANCH', 'TITLE'], rows);
}

export function describeBriefly(handoff: Handoff): string {
  return `${handoff.id} is ${describeStanding(handoff)}.`;
}

export function describeWhole(handoff: Handoff): string {
  const folder = handoff.cwd ? `, in ${handoff.cwd}` : '';
  return `${describeBriefly(handoff)}\n${describeOrigin(handoff)}${folder}.\n\n${describeHandoff(handoff)}`;
}
