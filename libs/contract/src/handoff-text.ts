import type { Handoff } from './handoffs.js';
import { describeAge } from './wording.js';

// A handoff reads the same in a briefing, in a tool's answer and in a terminal.

/** Who left it, when and where. */
export function describeOrigin(handoff: Handoff): string {
  const { automatic, from_user: sender, from_harness: harness, branch } = handoff;
  const session = `${sender.email}'s ${harness ?? 'agent'} session`;
  const author = automatic ? `Left by ${session}` : `Written by ${harness ? session : sender.email}`;
  return `${author} ${describeAge(handoff.age_seconds)}${branch ? `, on branch ${branch}` : ''}`;
}

/** Who has it, or who may have it. */
export function describeStanding(handoff: Handoff): string {
  const { state, accepted_by_user: holder, accepted_by_session_id: session, to_harness: harness } = handoff;
  if (holder) return `accepted by ${holder.email}${session ? ` in the session ${session}` : ''}`;
  if (state !== 'open') return state;
  return `open for ${handoff.to_user_email ?? 'anyone in the workspace'}${harness ? `, in ${harness}` : ''}`;
}

type Lists = Pick<Handoff, 'files_touched' | 'next_steps' | 'open_questions'> &
  Partial<Pick<Handoff, 'declined_by_user' | 'decline_reason'>>;

/** What follows the summary. With `shown`, each list is cut to that many items. */
export function describeLists(handoff: Lists, shown = Infinity): string {
  const cut = (items: string[], limit: number): string[] =>
    items.length > limit ? [...items.slice(0, limit), `(and ${items.length - limit} more)`] : items;
  const bullets = (items: string[]): string =>
    cut(items, shown)
      .map((item) => `\n- ${item}`)
      .join('');
  const { files_touched: files, next_steps: steps, open_questions: questions, declined_by_user: decliner } = handoff;
  return [
    files.length > 0 && `**Files changed:** ${cut(files, shown * 2).join(', ')}`,
    steps.length > 0 && `**Next steps:**${bullets(steps)}`,
    questions.length > 0 && `**Open questions:**${bullets(questions)}`,
    decliner && `**Declined** by ${decliner.email}${handoff.decline_reason ? `: ${handoff.decline_reason}` : '.'}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function describeHandoff(handoff: Lists & Pick<Handoff, 'summary'>): string {
  return `${handoff.summary.trim()}\n\n${describeLists(handoff)}`.trimEnd();
}
