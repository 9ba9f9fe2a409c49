import type { Harness, NewEventInput, Recorder } from '#libs/contract';
import type { Machine } from './connector.js';
import type { Fields } from './values.js';

/** What a transcript says of its session. */
export interface Identity {
  externalId: string;
  /** Of an export, whose session another harness ran. */
  harness?: Harness;
  cwd?: string;
  /** As RFC 3339. By default, the time of the first record. */
  createdAt?: string;
  model?: { provider?: string; id: string };
  branch?: string;
  remote?: string;
  /** One that a person gave it. */
  title?: string;
}

export interface NumberedRecord {
  record: Fields;
  /** From 1. */
  line: number;
}

/** A file's records, read afresh at each call and one at a time. A file that is one JSON document is one record. */
export type Records = (path: string) => Iterable<NumberedRecord>;

/** The transcripts that a harness has left on a machine, for `carryover import`. */
export interface Archive {
  readonly harness: Harness;
  /** Set if records bear no times, so that nothing tells which of them fell in a pause. */
  readonly lacksTimes?: true;
  /** Files only. A harness that keeps none may export them into `scratch`, which is removed afterwards. */
  find(machine: Machine, scratch: string): string[] | Promise<string[]>;
  /**
   * From a file's first records, whatever its name. Undefined if it is not this harness's, and `part` if it is one but is
   * read with another file, as a subagent's is. Files that give the same id are one session's shards, in the order of their names.
   */
  identify(head: Fields[], path: string): Identity | 'part' | undefined;
  /** The title that a record gives its session, wherever it stands. The last counts, and an empty one takes it away. */
  titleIn?(record: Fields): string | undefined;
  /** A recorder reads the file just as capture does, so that both give the same keys. Events are not yet redacted. */
  readonly read: Recorder | ((paths: string[], records: Records) => Iterable<NewEventInput>);
}
