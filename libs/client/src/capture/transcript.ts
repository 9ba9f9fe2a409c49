import { closeSync, openSync, readSync } from 'node:fs';
import { basename } from 'node:path';
import type { NewEventInput, Recorder } from '#libs/contract';
import { parseObject, sizeOf } from '../files.js';

const CHUNK_BYTES = 256 * 1024;
export const MAX_LINE_BYTES = 64 * 1024 * 1024;
const TAIL_BYTES = 128 * 1024;
const NEWLINE = 0x0a;

export interface Position {
  offset: number;
  /** How many line ends lie before it. */
  lines: number;
}

interface Line {
  /** Undefined for a line over the limit. */
  text: string | undefined;
  end: number;
  finished: boolean;
}

export function readChunk(path: string, offset: number): Buffer {
  const file = openSync(path, 'r');
  try {
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    return chunk.subarray(0, readSync(file, chunk, 0, CHUNK_BYTES, offset));
  } finally {
    closeSync(file);
  }
}

/** Whether one of the last records holds a string that ends as `text` does. It is quick, and parses nothing. */
export function endsWithText(path: string, text: string): boolean {
  const tail = readChunk(path, Math.max(0, (sizeOf(path) ?? 0) - TAIL_BYTES));
  return tail.includes(JSON.stringify(text).slice(-100));
}

/** Holds one line at a time, however long the file is. */
export function* linesOf(path: string, from: number): Generator<Line> {
  let parts: Buffer[] = [];
  let start = from;
  let end = from;
  const take = (finished: boolean): Line => {
    const text = end - start > MAX_LINE_BYTES ? undefined : Buffer.concat(parts).toString();
    parts = [];
    start = end;
    return { text, end, finished };
  };
  for (let chunk = readChunk(path, end); chunk.length > 0; chunk = chunk.length > 0 ? chunk : readChunk(path, end)) {
    const newline = chunk.indexOf(NEWLINE);
    const length = newline < 0 ? chunk.length : newline + 1;
    end += length;
    if (end - start <= MAX_LINE_BYTES) parts.push(chunk.subarray(0, length));
    chunk = chunk.subarray(length);
    if (newline >= 0) yield take(true);
  }
  if (end > start) yield take(false);
}

export interface Entry {
  events: NewEventInput[];
  /** NaN if the record does not say. */
  time: number;
  /** Moves the saved position past this record. */
  consume(): void;
}

export interface Reading {
  recorder: Recorder;
  /** By path. Changed as records are consumed. */
  positions: Record<string, Position>;
  onSkipped(cause: string, where: { path: string; line: number; fault: string }): void;
}

/** The records that start before byte `limit` and have not been read yet. */
function* entriesOf(reading: Reading, path: string, limit: number): Generator<Entry, undefined> {
  const size = sizeOf(path);
  if (size === undefined) return;
  const saved = reading.positions[path];
  // A file that has shrunk was written anew. Keys make it harmless to read it again.
  let position = saved && saved.offset <= size ? saved : { offset: 0, lines: 0 };
  if (position.offset >= Math.min(size, limit)) return;

  for (const { text, end, finished } of linesOf(path, position.offset)) {
    const record = text === undefined ? undefined : parseObject(text);
    if (!record && !finished) return; // The harness is still writing it.
    const start = position;
    const next = { offset: end, lines: start.lines + (finished ? 1 : 0) };
    const events = (record ? reading.recorder.eventsOf(record, path) : []).map((event, index) => ({
      ...event,
      key: event.key ?? `${basename(path).slice(-100)}:${start.offset}:${index}`,
    }));
    const consume = (): void => {
      reading.positions[path] = next;
      if (record || text?.trim() === '') return;
      const fault = text === undefined ? `is over the limit of ${MAX_LINE_BYTES} bytes` : 'is not a JSON object';
      reading.onSkipped(`line ${start.lines + 1} of ${path} ${fault}`, { path, line: start.lines + 1, fault });
    };
    yield { events, time: Date.parse(events[0]?.processed_at ?? ''), consume };
    position = next;
    if (end >= limit) return;
  }
}

/** Where to stop: at a byte of the session's own transcript, and at a time in its subagents'. */
export interface Bound {
  offset: number;
  time: number;
}

/** The new events of a session's transcript, with its subagents' merged in by time. */
export function* readTranscripts(reading: Reading, path: string, bound: Bound): Generator<NewEventInput> {
  const subagents = reading.recorder.subagentTranscripts(path).map((file) => {
    const entries = entriesOf(reading, file, Infinity);
    return { entries, head: entries.next().value };
  });

  function* subagentEventsUntil(time: number): Generator<NewEventInput> {
    for (;;) {
      const [first] = subagents
        .filter(({ head }) => head && !(head.time > time))
        .sort((a, b) => (a.head?.time || 0) - (b.head?.time || 0));
      if (!first?.head) return;
      yield* first.head.events;
      first.head.consume();
      first.head = first.entries.next().value;
    }
  }

  for (const entry of entriesOf(reading, path, bound.offset)) {
    if (!Number.isNaN(entry.time)) yield* subagentEventsUntil(entry.time);
    yield* entry.events;
    entry.consume();
  }
  yield* subagentEventsUntil(bound.time);
}
