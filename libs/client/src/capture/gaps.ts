// What pauses take out of one session. A gap runs from the first thing that it does in a pause to its first prompt
// afterwards, because the rest of that turn answers what was said in the pause.
import type { NewEventInput } from '#libs/contract';
import type { Note } from './inbox.js';
import { type Period, readPauses, touches } from './pauses.js';
import type { Spool } from './spool.js';

export interface GapState {
  periods: Period[];
  /** The time of the latest record that had one. */
  readTo?: number;
}

export class Gaps {
  private pauses: Period[] = [];
  private pausesReadAt = -Infinity;

  constructor(
    private readonly spool: Spool,
    private readonly state: GapState,
  ) {}

  wasPaused(first: number, last = first): boolean {
    if (last >= this.pausesReadAt) {
      this.pausesReadAt = Date.now();
      this.pauses = readPauses(this.spool);
    }
    return this.pauses.some((pause) => touches(pause, first, last));
  }

  seeNote({ moment, at }: Note): void {
    if (moment === 'prompt' || moment === 'turn_end') this.see(Date.parse(at), moment === 'prompt');
  }

  /** Takes note of an event from the transcript, and says whether it may be sent. */
  admits(event: NewEventInput): boolean {
    const time = Date.parse(event.processed_at ?? '');
    if (Number.isNaN(time)) return !this.wasPaused(this.state.readTo ?? 0, Date.now()) && !this.covers(Date.now());
    this.state.readTo = time;
    this.see(time, event.type === 'user.message' && event.subagent_id === undefined);
    // The harness's own messages, such as a compaction's summary, retell what came before.
    return !this.covers(time) && !(event.type === 'system.message' && this.anyBefore(time));
  }

  covers(time: number): boolean {
    return this.wasPaused(time) || this.state.periods.some((gap) => touches(gap, time));
  }

  anyBefore(time: number): boolean {
    return this.state.periods.some(({ from }) => from <= time);
  }

  private see(time: number, isPrompt: boolean): void {
    const gap = this.state.periods.find((period) => touches(period, time));
    if (this.wasPaused(time)) {
      if (!gap) this.state.periods.push({ from: time, until: null });
    } else if (gap && isPrompt) {
      gap.until = time;
    }
  }
}
