import { createReadStream } from 'node:fs';
import { hasCode, messageOf } from '#libs/client';
import { warn } from './output.js';

/** Far more than any memory or summary, so that the server names the limit, and little enough to stop at an endless input. */
const MOST_BYTES = 1024 * 1024;

export interface InputOptions {
  /** Of text with no byte-order mark. With none, it is UTF-8 or UTF-16, and starts with an ASCII character. */
  encoding?: string;
  /** The server's limit on this text, in words. */
  limit: string;
  /** Whether UTF-8 keeps every byte, a byte-order mark included. */
  exact?: boolean;
  mostBytes?: number;
}

/** With no byte-order mark, UTF-16 shows in the zero half of the first character. */
const unmarkedEncodingOf = (bytes: Buffer): string => ['utf-16be', 'utf-16le'][bytes.indexOf(0)] ?? 'utf-8';

/** The text of a file or, for `-`, of standard input. */
export async function readInput(file: string, options: InputOptions): Promise<string> {
  const name = file === '-' ? 'Standard input' : file;
  if (file === '-' && process.stdin.isTTY) warn('Type the text, then press Ctrl-D.');
  const bytes = await readBytes(file);
  if (bytes.length > (options.mostBytes ?? MOST_BYTES))
    throw new Error(`${name} is over the limit of ${options.limit}.`);
  const { getBOMEncoding, normalizeEncoding, TextDecoder } = await import('@exodus/bytes/encoding.js');
  const encoding = getBOMEncoding(bytes) ?? normalizeEncoding(options.encoding ?? unmarkedEncodingOf(bytes));
  if (!encoding) throw new Error(`"${options.encoding}" is not an encoding. Give one such as windows-1252.`);
  const decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: encoding === 'utf-8' && options.exact });
  let text: string;
  try {
    text = decoder.decode(bytes);
  } catch {
    throw new Error(`${name} is not ${encoding} text. Name its encoding, as in --encoding windows-1252.`);
  }
  if (text.includes('\0')) throw new Error(`${name} holds a NUL byte. If it is UTF-16 text, add --encoding utf-16le.`);
  return text;
}

/** The secret in a file or, for `-`, on standard input, however an editor or PowerShell saved it. */
export async function readSecret(file: string, { multiline = false } = {}): Promise<string> {
  const name = file === '-' ? 'Standard input' : file;
  if (file === '-' && process.stdin.isTTY) warn('Paste the secret, then press Enter and Ctrl-D.');
  const bytes = await readBytes(file).catch((error: unknown) => {
    // What was given as a file's name may be the secret itself, so it is not repeated.
    if (!(error instanceof Error && hasCode(error.cause, 'ENOENT', 'ENAMETOOLONG'))) throw error;
    throw new Error('There is no such file. Name the file that holds the secret, or pipe the secret in and name -.');
  });
  if (bytes.length > MOST_BYTES) throw new Error(`${name} is too long to be a secret.`);
  const { getBOMEncoding, TextDecoder } = await import('@exodus/bytes/encoding.js');
  const encoding = getBOMEncoding(bytes) ?? unmarkedEncodingOf(bytes);
  const secret = new TextDecoder(encoding).decode(bytes).trim().replaceAll('\r\n', '\n');
  if (secret === '') throw new Error(`${name} is empty.`);
  if (/[\p{Cc}\ufffd]/u.test(multiline ? secret.replace(/[\n\t]/g, '') : secret))
    throw new Error(`${name} must hold the secret alone, as ${multiline ? 'UTF-8 or UTF-16' : 'one line of'} text.`);
  return secret;
}

async function readBytes(file: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  try {
    for await (const chunk of (file === '-' ? process.stdin : createReadStream(file)) as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      length += chunk.length;
      if (length > MOST_BYTES) break;
    }
  } catch (cause) {
    if (hasCode(cause, 'ENOENT'))
      throw new Error(`There is no file "${file}". To give the text itself, pipe it in.`, { cause });
    throw new Error(`Cannot read ${file}: ${messageOf(cause)}`, { cause });
  }
  return Buffer.concat(chunks);
}
