import type { Moment } from '#libs/contract';

/** The hook events that Carryover listens to. A turn that the model's API refuses ends with `StopFailure`. */
export const MOMENTS = new Map<string, Moment>([
  ['SessionStart', 'start'],
  ['UserPromptSubmit', 'prompt'],
  ['PostToolUse', 'progress'],
  ['PostToolUseFailure', 'progress'],
  ['Stop', 'turn_end'],
  ['StopFailure', 'turn_end'],
  ['SessionEnd', 'end'],
]);
