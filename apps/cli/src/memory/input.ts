import { createReadStream } from 'node:fs';
import { messageOf } from '#libs/client';

/** Far more than any memory, so that the server names the limit, and little enough to stop at an endless input. */
const MOST_BYTES = 1024 * 1024;

export interface InputOptions {
  encoding: string;
  append?: boolean;
}

/** The text of a file or, for `-`, of standard input. UTF-8 that is saved whole keeps every byte, a BOM included. */
export async function readInput(file: string, options: InputOptions): Promise<string> {
  const name = file === '-' ? 'Standard input' : file;
  const bytes = await readBytes(file, name);
  const { getBOMEncoding, normalizeEncoding, TextDecoder } = await import('@exodus/bytes/encoding.js');
  const encoding = getBOMEncoding(bytes) ?? normalizeEncoding(options.encoding);
  if (!encoding) throw new Error(`"${options.encoding}" is not an encoding. Give one such as windows-1252.`);
  const decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: encoding === 'utf-8' && !options.append });
  try {
    return decoder.decode(bytes);
  } catch {
    throw new Error(`${name} is not ${encoding} text. Name its encoding, as in --encoding windows-1252.`);
  }
}

async function readBytes(file: string, name: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  try {
    for await (const chunk of (file === '-' ? process.stdin : createReadStream(file)) as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      length += chunk.length;
      if (length > MOST_BYTES) break;
    }
  } catch (cause) {
    throw new Error(`Cannot read ${file}: ${messageOf(cause)}`, { cause });
  }
  if (length <= MOST_BYTES) return Buffer.concat(chunks);
  const { LIMITS } = await import('#libs/contract');
  throw new Error(`${name} is over the limit of ${LIMITS.memoryBytes} bytes for a memory.`);
}
