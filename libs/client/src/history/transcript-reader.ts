import { readFileSync } from 'node:fs';
import type { NewEventInput, Recorder } from '#libs/contract';
import { linesOf, MAX_LINE_BYTES, type Position, type Reading, readTranscripts } from '../capture/transcript.js';
import { parseObject, sizeOf } from '../files.js';
import { plainCopyOf } from './plain-copy.js';

type Fields = Record<string, unknown>;

export interface SkippedLine {
  path: string;
  line: number;
  reason: string;
}

const HEAD_RECORDS = 200;
const HEAD_BYTES = 16 * 1024 * 1024;
const SHORT_LINE = 4096;
const MOST_REPORTED = 1000;
const CUT_OFF = 'is cut off';

/** Reads finished transcripts a line at a time, however they were saved, and keeps count of the lines that it cannot use. */
export class TranscriptReader {
  /** The first of them. */
  readonly skipped: SkippedLine[] = [];
  skippedCount = 0;
  private readonly positions: Record<string, Position> = {};
  private readonly copies = new Map<string, string>();
  /** By file, since a format may need several passes. */
  private readonly lastSkipped = new Map<string, number>();

  constructor(private readonly scratch: string) {}

  get bytesRead(): number {
    return Object.values(this.positions).reduce((sum, { offset }) => sum + offset, 0);
  }

  /** Enough records to tell the format by. */
  head(path: string): Fields[] {
    const document = this.documentIn(path);
    if (document) return [document];
    const head: Fields[] = [];
    for (const { text = '', end } of linesOf(this.plain(path), 0)) {
      const record = parseObject(text);
      if (record) head.push(record);
      if (head.length === HEAD_RECORDS || end > HEAD_BYTES) break;
    }
    return head;
  }

  *records(path: string): Generator<{ record: Fields; line: number }> {
    const document = this.documentIn(path);
    if (document) return yield { record: document, line: 1 };
    let line = 0;
    for (const { text, end, finished } of linesOf(this.plain(path), 0)) {
      line += 1;
      this.positions[path] = { offset: end, lines: line };
      const record = parseObject(text ?? '');
      if (record) yield { record, line };
      else if (text === undefined) this.skip(path, line, `is over the limit of ${MAX_LINE_BYTES} bytes`);
      else if (text.trim() !== '') this.skip(path, line, finished ? 'is not a JSON object' : CUT_OFF);
    }
  }

  /** A quick pass for notes such as a title. Most of a transcript's bytes are in lines that it does not parse. */
  *shortRecords(path: string): Generator<Fields> {
    for (const { text } of linesOf(this.plain(path), 0)) {
      const record = text !== undefined && text.length <= SHORT_LINE && parseObject(text);
      if (record) yield record;
    }
  }

  /** With the keys that capture gives them, and with its subagents'. */
  *events(harness: Recorder, path: string): Generator<NewEventInput> {
    const originals = new Map([path, ...harness.subagentTranscripts(path)].map((file) => [this.plain(file), file]));
    const reading: Reading = {
      recorder: { ...harness, subagentTranscripts: () => [...originals.keys()].slice(1) },
      positions: this.positions,
      onSkipped: (_, { path: file, line, fault }) => this.skip(originals.get(file) ?? file, line, fault),
    };
    yield* readTranscripts(reading, this.plain(path), { offset: Infinity, time: Infinity });
    // Capture leaves an unfinished line for later.
    for (const [file, original] of originals) {
      const { offset, lines } = this.positions[file] ?? { offset: 0, lines: 0 };
      const [rest] = linesOf(file, offset);
      if (rest && !rest.finished && rest.text?.trim() !== '') this.skip(original, lines + 1, CUT_OFF);
    }
  }

  private plain(path: string): string {
    const plain = this.copies.get(path) ?? plainCopyOf(path, this.scratch);
    this.copies.set(path, plain);
    return plain;
  }

  /** Of a file that is one JSON object, spread over several lines. */
  private documentIn(path: string): Fields | undefined {
    const plain = this.plain(path);
    for (const { text = '' } of linesOf(plain, 0)) {
      if (text.trim() === '') continue;
      if (!text.trimStart().startsWith('{') || parseObject(text)) return undefined;
      if ((sizeOf(plain) ?? 0) <= MAX_LINE_BYTES) return parseObject(readFileSync(plain, 'utf8'));
      if (text.trim() === '{') throw new Error(`It is one JSON document, over the limit of ${MAX_LINE_BYTES} bytes.`);
      break;
    }
    return undefined;
  }

  private skip(path: string, line: number, reason: string): void {
    if (line <= (this.lastSkipped.get(path) ?? 0)) return;
    this.lastSkipped.set(path, line);
    this.skippedCount += 1;
    if (this.skipped.length < MOST_REPORTED) this.skipped.push({ path, line, reason });
  }
}
