import type { Moment } from '#libs/contract';

/** The hook events that Carryover listens to. `PreCompress` is of no use: it fires before every request to the model. */
export const MOMENTS = new Map<string, Moment>([
  ['SessionStart', 'start'],
  ['BeforeAgent', 'prompt'],
  ['AfterTool', 'progress'],
  ['AfterAgent', 'turn_end'],
  ['SessionEnd', 'end'],
]);
