// What capture on a user's machine needs from a harness. `libs/harnesses` implements it and `libs/client` calls it.
import type { NewEventInput } from './events.js';
import type { Harness } from './projects.js';

/** `start` includes a resume. `progress` is any sign of life within a turn. */
export type Moment = 'start' | 'compacted' | 'prompt' | 'progress' | 'turn_end' | 'end';

/** One run of the hook, in words that are the same for every harness. */
export interface HookCall {
  moment: Moment;
  externalId: string;
  cwd?: string;
  transcript?: string;
  /** The prompt, or the turn's last reply. It is used only if the transcript lacks it. */
  text?: string;
  /** The harness's process, if it says which that is. */
  pid?: number;
  /** On a start: it takes the place of the session that the same process ran here, which gets no end of its own. */
  replaces?: boolean;
  /** From a harness that has no transcript to read. Each needs a key, since it may come again. Not yet redacted. */
  events?: NewEventInput[];
}

export interface HookReply {
  /** For the model. */
  briefing?: string;
  /** For the person. */
  notice?: string;
}

export interface Recorder {
  readonly harness: Harness;
  /** Set if what a start prints does not reach the model, so that the first prompt must fetch the briefing. */
  readonly briefsAtPrompt?: true;
  /** Set if what a prompt's hook prints does not reach the model, so that it must claim no handoff. */
  readonly briefsOnlyAtStart?: true;
  /** Undefined for a call that is of no interest. Throws if the payload is not this harness's. */
  readHook(payload: Record<string, unknown>, env: Record<string, string | undefined>): HookCall | undefined;
  /** What the hook prints. */
  formatReply(moment: Moment, reply: HookReply): string;
  /** The transcripts of the session's subagents, given its own. */
  subagentTranscripts(transcript: string): string[];
  /**
   * The events in one record of a transcript, not yet redacted. Reading may start at any record, so whatever else of the
   * file matters is for the recorder to look up.
   */
  eventsOf(record: Record<string, unknown>, transcript: string): NewEventInput[];
}
