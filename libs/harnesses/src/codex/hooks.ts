import type { Moment } from '#libs/contract';

/** The hook events that Carryover listens to. A turn that the person cuts short ends with `Interrupt`. */
export const MOMENTS = new Map<string, Moment>([
  ['SessionStart', 'start'],
  ['UserPromptSubmit', 'prompt'],
  ['PostToolUse', 'progress'],
  ['Stop', 'turn_end'],
  ['Interrupt', 'turn_end'],
  ['SessionEnd', 'end'],
]);
