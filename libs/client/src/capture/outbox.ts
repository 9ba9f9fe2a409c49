import { rmdirSync, rmSync } from 'node:fs';
import { type AttachSessionInput, type CloseSession, LIMITS, type NewEventInput } from '#libs/contract';
import { scrub } from '#libs/redaction';
import { hasCode, namesIn, readJson, writePrivate } from '../files.js';
import type { Account } from './account.js';
import type { Spool } from './spool.js';

/** Under the 1 MB that proxies allow by default, and far under the server's own limit. */
export const BATCH_BYTES = 900_000;
const SHORTEST_TEXT = 64;

/** Redacted events of one session, ready to be sent. */
export interface Batch {
  account: Account;
  attach: AttachSessionInput;
  queuedAt: string;
  events: NewEventInput[];
  /** Sent after the events. */
  close?: CloseSession;
}

export const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** Redacts an event and makes it fit the server's limits. */
export function prepare(raw: NewEventInput): NewEventInput {
  const event = scrub(raw, { maxText: LIMITS.eventText, maxDepth: LIMITS.eventDepth - 2 });
  let fitted = event;
  for (let maxText = LIMITS.eventText / 2; bytesOf(fitted) > LIMITS.eventBytes; maxText /= 2) {
    if (maxText < SHORTEST_TEXT) {
      const note = `[over the limit of ${LIMITS.eventBytes} bytes]`;
      return 'input' in event ? { ...event, input: { note } } : { ...event, content: note };
    }
    fitted = { ...scrub(event, { maxText }), key: event.key };
  }
  return fitted;
}

/** One session's batches, oldest first. Only the holder of the lock changes them. */
export class Outbox {
  constructor(
    private readonly spool: Spool,
    readonly name: string,
  ) {}

  static all(spool: Spool): Outbox[] {
    return namesIn(spool.path('outbox')).map((name) => new Outbox(spool, name));
  }

  files(): string[] {
    return namesIn(this.path()).filter((name) => /^\d+\.json$/.test(name));
  }

  read(file: string): Batch | undefined {
    const batch = readJson<Batch>(this.path(file));
    return Array.isArray(batch?.events) ? batch : undefined;
  }

  oldest(): Batch | undefined {
    const [file] = this.files();
    return file === undefined ? undefined : this.read(file);
  }

  add(batch: Batch): void {
    const number = Number.parseInt(this.files().at(-1) ?? '0', 10) + 1;
    this.write(`${String(number).padStart(9, '0')}.json`, batch);
  }

  write(file: string, batch: Batch): void {
    writePrivate(this.path(file), JSON.stringify(batch), { flush: true });
  }

  remove(files: string[]): void {
    for (const file of files) rmSync(this.path(file), { force: true });
    try {
      rmdirSync(this.path());
    } catch (error) {
      if (!hasCode(error, 'ENOTEMPTY', 'EEXIST', 'ENOENT')) throw error;
    }
  }

  clear(): void {
    rmSync(this.path(), { recursive: true, force: true });
  }

  private path(...file: string[]): string {
    return this.spool.path('outbox', this.name, ...file);
  }
}
