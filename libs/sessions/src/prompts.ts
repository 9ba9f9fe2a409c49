import { LIMITS, textOf, type NewEvent } from '#libs/contract';
import { branchOf } from '#libs/workspaces';
import type { Session } from './session.js';
import { titleOf } from './title.js';

/** Something that the person asked of the main agent, as opposed to a subagent's task or an echoed briefing. */
export function isPrompt(event: NewEvent | undefined): event is NewEvent & { type: 'user.message' } {
  if (event?.type !== 'user.message' || event.subagent_id !== undefined) return false;
  return textOf(event.content).trim() !== '' || event.content.some(({ type }) => type !== 'text');
}

/** A session's count of prompts, title and branch, brought up to date with new events. */
export function withFactsOf<Kind extends Session>(events: NewEvent[], session: Kind): Kind {
  const prompts = events.filter(isPrompt);
  const titles = prompts.map(({ content }) => titleOf(textOf(content)));
  const branch = events.findLast((event) => event.type === 'carryover.git_state')?.branch;
  return {
    ...session,
    promptCount: session.promptCount + prompts.length,
    promptTitle: session.promptTitle ?? titles.find(Boolean) ?? null,
    branch: branch === undefined ? session.branch : branchOf(branch?.slice(0, LIMITS.name).toWellFormed()),
  };
}
