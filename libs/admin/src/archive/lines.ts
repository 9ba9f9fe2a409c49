import { open } from 'node:fs/promises';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';

const LONGEST_FIRST_LINE = 2 ** 24;
const LONGEST_LINE = 2 ** 27;

const REASONS: Record<string, string> = {
  ENOENT: 'there is no such file or folder',
  ENOTDIR: 'part of its path is a file',
  EISDIR: 'it is a folder',
  ESPIPE: 'it is a pipe, and a file is needed',
  EACCES: 'this user is not allowed to',
  EROFS: 'its disk is read-only',
  ENOSPC: 'its disk is full',
};

/** Words a failure of the file system, and passes any other on. */
export function fileFailure(verb: 'read' | 'write', path: string, cause: unknown): unknown {
  const { code = '', syscall, message } = cause as NodeJS.ErrnoException;
  return syscall && ('path' in Object(cause) || code in REASONS)
    ? new Error(`Cannot ${verb} ${path}: ${REASONS[code] ?? message}.`, { cause })
    : cause;
}

export const damaged = (path: string, why: string): Error => new Error(`${path} is damaged: ${why}.`);
export const cutOff = (path: string): Error => new Error(`${path} is cut off: its end is missing.`);

/** A browser may have unpacked the file, and a shell may then have saved it as UTF-16. */
async function openBytes(path: string): Promise<{ bytes: Readable; encoding: string }> {
  const file = await open(path);
  try {
    const start = (await file.read(Buffer.alloc(2), 0, 2, 0)).buffer.toString('hex');
    const stored = file.createReadStream({ start: 0 });
    const bytes = start === '1f8b' ? pipeline(stored, createGunzip(), () => undefined) : stored;
    return { bytes, encoding: { fffe: 'utf-16le', feff: 'utf-16be' }[start] ?? 'utf-8' };
  } catch (error) {
    await file.close();
    throw error;
  }
}

/** The lines that are not blank, some at a time. Readline would hold a line of any length, and ends one at U+2028. */
export async function* linesOf(path: string): AsyncGenerator<string[]> {
  try {
    const { bytes, encoding } = await openBytes(path);
    const decoder = new TextDecoder(encoding);
    let [rest, longest] = ['', LONGEST_FIRST_LINE];
    for await (const chunk of bytes as AsyncIterable<Buffer>) {
      const lines = decoder.decode(chunk, { stream: true }).split('\n');
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? '';
      if (lines.length > 0) longest = LONGEST_LINE;
      if (rest.length > longest) throw damaged(path, `a line is longer than ${longest} characters`);
      yield lines.map((line) => line.trim()).filter(Boolean);
    }
    if (rest.trim()) yield [rest.trim()];
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === 'Z_BUF_ERROR') throw cutOff(path);
    throw code?.startsWith('Z_') ? damaged(path, `gzip says "${message}"`) : fileFailure('read', path, error);
  }
}
