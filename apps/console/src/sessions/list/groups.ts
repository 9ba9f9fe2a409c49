import type { Session } from '#libs/contract';
import { harnessName } from '../../ui/index.js';

type Namer = (session: Session, projects: Map<string, string>) => string;

function dayOf(at: string): string {
  const [day, today, yesterday] = [new Date(at), new Date(), new Date()];
  yesterday.setDate(today.getDate() - 1);
  if (day.toDateString() === today.toDateString()) return 'Today';
  if (day.toDateString() === yesterday.toDateString()) return 'Yesterday';
  return day.toLocaleDateString(undefined, { dateStyle: 'full' });
}

export const GROUPINGS: { value: string; name: string; headingOf: Namer }[] = [
  { value: 'day', name: 'By day', headingOf: ({ created_at: at }) => dayOf(at) },
  { value: 'project', name: 'By project', headingOf: (one, projects) => projects.get(one.project_id) ?? 'No project' },
  { value: 'harness', name: 'By harness', headingOf: ({ harness }) => harnessName(harness) },
  { value: 'person', name: 'By person', headingOf: ({ owner }) => owner.email },
  { value: 'group', name: 'By group', headingOf: ({ group }) => group ?? 'No group' },
];

/** The group with the newest session comes first. */
export function groupSessions(sessions: Session[], by: string, projects: Map<string, string>): [string, Session[]][] {
  const grouping = GROUPINGS.find(({ value }) => value === by);
  const groups = new Map<string, Session[]>();
  for (const session of sessions) {
    const heading = grouping?.headingOf(session, projects) ?? 'Sessions';
    groups.set(heading, [...(groups.get(heading) ?? []), session]);
  }
  return [...groups];
}
