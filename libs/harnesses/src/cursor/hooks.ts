import type { Moment } from '#libs/contract';

/** The hook events that Carryover listens to. None of them decides whether a tool may run. */
export const MOMENTS = new Map<string, Moment>([
  ['sessionStart', 'start'],
  ['beforeSubmitPrompt', 'prompt'],
  ['postToolUse', 'progress'],
  ['postToolUseFailure', 'progress'],
  ['afterAgentResponse', 'progress'],
  ['preCompact', 'progress'],
  ['stop', 'turn_end'],
  ['sessionEnd', 'end'],
]);
