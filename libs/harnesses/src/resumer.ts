import type { Harness } from '#libs/contract';
import type { Machine } from './connector.js';

/** Plain text only, so that no vendor's API can refuse it. */
export interface CopiedMessage {
  role: 'user' | 'assistant';
  text: string;
}

export interface Continuation {
  /** Where it is to go on, with links resolved. */
  cwd: string;
  title: string;
  /** What it continues: a session of Carryover's, up to that event. */
  source: { sessionId: string; seq: number };
  /** They alternate, from the user's to the assistant's, and none is empty. */
  messages: CopiedMessage[];
}

/** A program and its arguments, to be run in the session's folder. */
export type Argv = [program: string, ...args: string[]];

/**
 * Starts a harness on a conversation. What `write` has written must give no event when it is captured or imported, but for
 * one `carryover.forked` that names the source. So the history is linked, and not stored twice.
 */
export interface Resumer {
  readonly harness: Harness;
  /** As it is named on the PATH. */
  readonly program: string;
  /** Makes a native session under a new id, and never touches a file that exists. */
  write(machine: Machine, continuation: Continuation): Written | Promise<Written>;
  /** For a session that the harness has on this machine, which then needs no copy. Undefined if it does not have it. */
  reopen(machine: Machine, externalId: string, cwd: string): Argv | undefined | Promise<Argv | undefined>;
}

export interface Written {
  externalId: string;
  /** If it is in a file of its own. */
  path?: string;
  argv: Argv;
}
