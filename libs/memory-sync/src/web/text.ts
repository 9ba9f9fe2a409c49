import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import { TextDecoder } from '@exodus/bytes/encoding.js';
import { LIMITS } from '#libs/contract';
import { decodeText } from '#libs/sync-engine';
import { LinkError } from '../link.js';

const CONVERSION_MS = 10_000;

const CONVERTER = `
  const { parentPort, workerData: { library, html } } = require('node:worker_threads');
  const converter = new (require(library))({ headingStyle: 'atx', codeBlockStyle: 'fenced' });
  parentPort.postMessage(converter.remove(['title', 'script', 'style', 'noscript', 'nav']).turndown(html));`;

/** A document as a memory's text. HTML becomes Markdown. */
export async function textOf(answer: Response): Promise<string> {
  const type = answer.headers.get('content-type') ?? '';
  const bytes = new Uint8Array(await answer.arrayBuffer());
  const isHtml = /^text\/html/i.test(type);
  // A page may name its encoding itself, within its first kilobyte.
  const labels = isHtml ? `${type} ${Buffer.from(bytes.subarray(0, 1024)).toString('latin1')}` : type;
  const decoded = decodeText(bytes) ?? decodeAs(/charset=["']?([\w-]+)/i.exec(labels)?.[1], bytes);
  if (decoded === undefined) throw new LinkError('not_text');
  const text = isHtml ? await toMarkdown(decoded) : decoded;
  if (Buffer.byteLength(text) > LIMITS.memoryBytes) throw new LinkError('too_large');
  return text;
}

/** Not with Node's own decoder, which makes control codes of the quotes and dashes of windows-1252. */
function decodeAs(charset: string | undefined, bytes: Uint8Array): string | undefined {
  try {
    const text = charset && new TextDecoder(charset, { fatal: true }).decode(bytes);
    return text?.includes('\0') ? undefined : text;
  } catch {
    return undefined;
  }
}

/** In a thread that can be ended, since a page can be made to take any time. */
async function toMarkdown(html: string): Promise<string> {
  const workerData = { library: createRequire(import.meta.url).resolve('turndown'), html };
  const thread = new Worker(CONVERTER, {
    eval: true,
    execArgv: [],
    workerData,
    resourceLimits: { maxOldGenerationSizeMb: 256 },
  });
  try {
    const [markdown] = (await once(thread, 'message', { signal: AbortSignal.timeout(CONVERSION_MS) })) as [string];
    return `${markdown}\n`;
  } catch {
    throw new LinkError('too_large');
  } finally {
    await thread.terminate();
  }
}
