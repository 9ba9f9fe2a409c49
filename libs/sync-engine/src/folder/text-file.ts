import { createHash } from 'node:crypto';
import { closeSync, constants, fstatSync, openSync, readFileSync } from 'node:fs';
import { LIMITS } from '#libs/contract';
import { decodeText } from '../files.js';
import { FileError } from './errors.js';

const TOO_LARGE = `It is over the limit of ${LIMITS.memoryBytes} bytes.`;
/** UTF-16 takes at most twice the room, and its mark. */
const MOST_BYTES = 2 * LIMITS.memoryBytes + 2;

export interface TextFile {
  text: string;
  sha: string;
  bytes: Buffer;
  mode: number;
}

/** What a file keeps when it is written anew. Of its `bytes`, the first tells the encoding. */
export type Form = Pick<TextFile, 'bytes' | 'mode'>;

export const shaOf = (text: string): string => createHash('sha256').update(text).digest('hex');

/** Neither follows a link nor waits on a pipe that has taken the file's place. */
export function readTextFile(file: string): TextFile {
  const descriptor = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) throw new FileError('It is not an ordinary file.');
    if (stats.size > MOST_BYTES) throw new FileError(TOO_LARGE);
    const bytes = readFileSync(descriptor);
    const text = decodeText(bytes);
    if (text === undefined) throw new FileError('It is not text in UTF-8, or in UTF-16 with a byte order mark.');
    if (Buffer.byteLength(text) > LIMITS.memoryBytes) throw new FileError(TOO_LARGE);
    return { text, sha: shaOf(text), bytes, mode: stats.mode & 0o777 };
  } finally {
    closeSync(descriptor);
  }
}

/** A file in UTF-16 stays so, since the program that wrote it may go on to append. */
export function encodeLike(old: Pick<TextFile, 'bytes'> | undefined, text: string): Buffer | string {
  const first = old?.bytes[0] ?? 0;
  if (first < 0xfe) return text;
  const bytes = Buffer.from(`\ufeff${text}`, 'utf16le');
  return first === 0xff ? bytes : bytes.swap16();
}
