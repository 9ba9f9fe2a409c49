// Which session each transcript belongs to, told from its content.
import { realpathSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { messageOf, TranscriptReader } from '#libs/client';
import { type Harness, label, LIMITS, type NewEventInput } from '#libs/contract';
import { type Archive, ARCHIVES, type Identity, type Machine, timeOf } from '#libs/harnesses';
import type { Ignored } from './walk.js';

export interface Transcript extends Identity {
  archive: Archive;
  harness: Harness;
  createdAt: string;
  /** Its shards, in order. */
  paths: string[];
}

const NO_TRANSCRIPT = `It is no transcript of ${ARCHIVES.map(({ harness }) => harness).join(', ')}.`;
const NO_RECORDS = 'It has neither a JSON object on each line, nor one whole JSON object.';
const PART = "It is a part of another session, and is read only with that session's own transcript.";

export const keyOf = (harness: string, externalId: string): string => `${harness} ${externalId}`;
const compare = (a: string, b: string): number => (a < b ? -1 : Number(a > b));

/** With its subagents'. */
export function filesOf({ archive: { read }, paths }: Transcript): string[] {
  return typeof read === 'function' ? paths : paths.flatMap((path) => [path, ...read.subagentTranscripts(path)]);
}

export function* eventsOf(
  { archive: { read }, paths }: Transcript,
  reader: TranscriptReader,
): Generator<NewEventInput> {
  if (typeof read === 'function') yield* read(paths, (path) => reader.records(path));
  else for (const path of paths) yield* reader.events(read, path);
}

export function titleOf({ archive, paths, title }: Transcript, reader: TranscriptReader): string | undefined {
  let latest = title;
  for (const path of archive.titleIn ? paths : []) {
    for (const record of reader.shortRecords(path)) latest = archive.titleIn?.(record) ?? latest;
  }
  return latest;
}

export class Transcripts {
  private readonly shards = new Map<string, Transcript>();
  private readonly parts: { path: string; isNamed: boolean }[] = [];

  constructor(
    private readonly scratch: string,
    private readonly ignored: Ignored[],
  ) {}

  async discover(machine: Machine): Promise<void> {
    for (const archive of ARCHIVES) {
      try {
        for (const path of await archive.find(machine, this.scratch)) this.add(path, false);
      } catch (error) {
        this.ignored.push({ path: archive.harness, reason: messageOf(error), failed: true });
      }
    }
  }

  /** False if it is no transcript. */
  add(path: string, isNamed: boolean): boolean {
    try {
      const found = this.identify(path);
      if (typeof found === 'object') this.shards.set(realpathSync(path), found);
      else if (found === PART) this.parts.push({ path, isNamed });
      else this.ignored.push({ path, reason: found, failed: isNamed });
      return typeof found === 'object';
    } catch (error) {
      this.ignored.push({ path, reason: messageOf(error), failed: true });
      return false;
    }
  }

  /** One for each session, oldest first. Call it once, after the last `add`. */
  finish(): Transcript[] {
    const sessions = new Map<string, Transcript>();
    const nameOf = ({ paths: [path = ''] }: Transcript): string => basename(path);
    for (const shard of [...this.shards.values()].sort((a, b) => compare(nameOf(a), nameOf(b)))) {
      // An export and the harness's own file are of one session, but each needs its own reader.
      const key = keyOf(shard.archive.harness, keyOf(shard.harness, shard.externalId));
      const first = sessions.get(key);
      if (first) first.paths.push(...shard.paths);
      else sessions.set(key, shard);
    }
    const read = new Set(this.parts.length > 0 ? [...sessions.values()].flatMap(filesOf) : []);
    for (const { path, isNamed } of this.parts) {
      if (!read.has(path)) this.ignored.push({ path, reason: PART, failed: isNamed && sessions.size === 0 });
    }
    return [...sessions.values()].sort((a, b) => compare(a.createdAt, b.createdAt));
  }

  /** Or why it has no session of its own. */
  private identify(path: string): Transcript | string {
    const head = new TranscriptReader(this.scratch).head(path);
    if (head.length === 0) return statSync(path).size === 0 ? 'It is empty.' : NO_RECORDS;
    for (const archive of ARCHIVES) {
      const identity = archive.identify(head, path);
      if (identity === 'part') return PART;
      if (!identity) continue;
      if (!label().safeParse(identity.externalId).success)
        throw new Error(`Its session's id must be one line of at most ${LIMITS.name} characters.`);
      const times = [identity.createdAt, ...head.map(({ timestamp }) => timestamp)];
      const createdAt = times.map(timeOf).find(Boolean) ?? statSync(path).mtime.toISOString();
      return { ...identity, archive, harness: identity.harness ?? archive.harness, createdAt, paths: [path] };
    }
    return NO_TRANSCRIPT;
  }
}
