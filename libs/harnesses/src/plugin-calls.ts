// The hook's side of the scripts in plugin-file.ts.
import type { HookReply, Moment } from '#libs/contract';
import type { Fields } from './values.js';

export const pidOf = ({ pid }: Fields): number | undefined =>
  typeof pid === 'number' && Number.isInteger(pid) && pid > 0 ? pid : undefined;

export const formatReply = (_: Moment, { briefing, notice }: HookReply): string => JSON.stringify({ briefing, notice });
