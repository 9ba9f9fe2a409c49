// For a recorder that needs more of a transcript than the record in hand.
import { closeSync, openSync, readdirSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type Fields, fieldsOf } from './values.js';

const CHUNK_BYTES = 64 * 1024;
/** A longer line is passed over, as it is in capture. */
const MAX_LINE_CHUNKS = 1024;
const NEWLINE = 0x0a;

function* parsed(line: Buffer[]): Generator<Fields> {
  if (line.length > MAX_LINE_CHUNKS) return;
  try {
    yield fieldsOf(JSON.parse(Buffer.concat(line).toString().trimStart()));
  } catch {
    // Whoever reads the transcript reports the line.
  }
}

/** One at a time, from the start. What is no regular file, or cannot be opened, has none. */
export function* recordsIn(path: string): Generator<Fields, undefined> {
  let file: number;
  try {
    if (!statSync(path).isFile()) return;
    file = openSync(path, 'r');
  } catch {
    return;
  }
  try {
    let line: Buffer[] = [];
    for (;;) {
      let chunk = Buffer.allocUnsafe(CHUNK_BYTES);
      chunk = chunk.subarray(0, readSync(file, chunk));
      if (chunk.length === 0) break;
      for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE)) {
        yield* parsed([...line, chunk.subarray(0, end)]);
        [line, chunk] = [[], chunk.subarray(end + 1)];
      }
      if (line.length <= MAX_LINE_CHUNKS) line.push(chunk);
    }
    yield* parsed(line);
  } finally {
    closeSync(file);
  }
}

export function headerOf(path: string): Fields {
  const [header = {}] = recordsIn(path);
  return header;
}

/** The paths of the entries in a folder whose names match, sorted. A folder that cannot be read has none. */
export function pathsIn(folder: string, pattern = /^/): string[] {
  try {
    const names = readdirSync(folder).filter((name) => pattern.test(name));
    return names.sort().map((name) => join(folder, name));
  } catch {
    return [];
  }
}
