import type { SessionState } from '#libs/contract';

/** `ended` is the harness's or a person's word. The other two are inferred, and may turn out wrong. */
export type CloseReason = 'ended' | 'process_gone' | 'quiet';

export type Lifecycle = Readonly<{
  state: SessionState;
  closeReason: CloseReason | null;
  archived: boolean;
  /** When the harness last started or ended the session. Its reports can arrive late, and out of order. */
  reportedAt: Date | null;
}>;

/** `at` is by the harness's clock, so it is never compared with ours. Without it, a command is current. */
export type Command =
  | { type: 'resume'; at?: Date }
  | { type: 'close'; reason: CloseReason; at?: Date }
  | { type: 'record'; news: 'prompt' | 'work' | 'none'; at?: Date }
  | { type: 'finalize' | 'archive' | 'unarchive' };

export type Effect = 'opened' | 'ended';
export type Decision = { next: Lifecycle; effects: Effect[] } | { refused: 'read_only' | 'stale' };

export function isLive({ state, archived }: Pick<Lifecycle, 'state' | 'archived'>): boolean {
  return state === 'open' && !archived;
}

export function isReadOnly({ state, archived }: Pick<Lifecycle, 'state' | 'archived'>): boolean {
  return state === 'finalized' || archived;
}

export function decide(current: Lifecycle, command: Command): Decision {
  const next = step(current, command);
  if (typeof next === 'string') return { refused: next };
  if (isLive(current) === isLive(next)) return { next, effects: [] };
  return { next, effects: [isLive(next) ? 'opened' : 'ended'] };
}

function step(current: Lifecycle, command: Command): Lifecycle | 'read_only' | 'stale' {
  const at = 'at' in command ? command.at : undefined;
  const stale = at !== undefined && current.reportedAt !== null && at < current.reportedAt;
  const opened: Lifecycle = { ...current, state: 'open', closeReason: null, reportedAt: at ?? current.reportedAt };

  switch (command.type) {
    case 'resume':
      if (isReadOnly(current)) return 'read_only';
      return stale ? 'stale' : opened;
    case 'record': {
      if (isReadOnly(current)) return 'read_only';
      // The end of a transcript may arrive after the close. Only a session taken for quiet is woken by that.
      const wakes = command.news === 'prompt' || (command.news === 'work' && current.closeReason === 'quiet');
      return current.state !== 'open' && wakes && !stale ? opened : current;
    }
    case 'close': {
      if (stale) return 'stale';
      if (current.state !== 'open' && current.state !== 'closed') return current;
      if (command.reason === 'ended') return { ...opened, state: 'closed', closeReason: 'ended' };
      return current.state === 'open' ? { ...current, state: 'closed', closeReason: command.reason } : current;
    }
    case 'finalize':
      return { ...current, state: 'finalized' };
    case 'archive':
      return { ...current, archived: true };
    case 'unarchive':
      return { ...current, archived: false };
  }
}
