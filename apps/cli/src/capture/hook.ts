// The build bundles this file as dist/hook.bundle, which bin/carryover.js runs without the rest of the CLI.
import { accessSync, constants, readSync, writeFileSync } from 'node:fs';
import { handleHook, hasCode, makePrivateFolder, messageOf, parseObject, Spool } from '#libs/client';
import { findRecorder } from '#libs/harnesses';

/** A payload with this field tests an installed command, and is not recorded. */
export const PROBE_FIELD = 'carryover_probe';

const EMPTY_REPLY = '{}';
const STDIN_WAIT_MS = 700;
const MAX_PAYLOAD_BYTES = 64 * 1024 * 1024;
const CHUNK_BYTES = 64 * 1024;

/** Undefined if nothing has come yet. */
function readChunk(fd: number): Buffer | undefined {
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  try {
    return chunk.subarray(0, readSync(fd, chunk));
  } catch (error) {
    if (hasCode(error, 'EAGAIN')) return undefined;
    throw error;
  }
}

/** All of stdin, or what has come of it when the wait is over. Reading it as a stream takes 3 ms longer. */
async function readStdin(): Promise<string> {
  // Asking for the stream is what makes the descriptor non-blocking.
  const { fd, isTTY } = process.stdin;
  const giveUpAt = Date.now() + STDIN_WAIT_MS;
  const chunks: Buffer[] = [];
  let bytes = 0;
  while (!isTTY) {
    const chunk = readChunk(fd);
    if (chunk?.length === 0 || (!chunk && Date.now() > giveUpAt)) break;
    if (chunk) chunks.push(chunk);
    else await new Promise((resolve) => setTimeout(resolve, 1));
    bytes += chunk?.length ?? 0;
    if (bytes > MAX_PAYLOAD_BYTES) throw new Error(`The payload is over the limit of ${MAX_PAYLOAD_BYTES} bytes.`);
  }
  return Buffer.concat(chunks).toString();
}

function writeLine(fd: number, line: string): void {
  try {
    writeFileSync(fd, `${line}\n`);
  } catch {
    // The harness has stopped listening.
  }
}

async function replyTo(spool: Spool, harness: string, uploaderScript: string): Promise<string> {
  const startedAt = Date.now() - process.uptime() * 1000;
  const recorder = findRecorder(harness);
  if (!recorder) throw new Error(`Carryover cannot record "${harness}".`);
  const text = await readStdin();
  const payload = parseObject(text);
  if (!payload) throw new Error(text.trim() ? 'The payload is not a JSON object.' : 'There is no payload on stdin.');

  if (PROBE_FIELD in payload) {
    makePrivateFolder(spool.root);
    accessSync(spool.root, constants.W_OK);
    accessSync(uploaderScript);
    return JSON.stringify({ [PROBE_FIELD]: spool.home });
  }
  const call = recorder.readHook(payload, spool.env);
  if (!call) return EMPTY_REPLY;
  return recorder.formatReply(call.moment, await handleHook({ spool, uploaderScript, startedAt }, recorder, call));
}

/** Exits 0 whatever happens: with any other status, a harness may throw away what the person typed. */
export async function runHook(harness: string, uploaderScript: string): Promise<void> {
  const spool = new Spool();
  const reply = await replyTo(spool, harness, uploaderScript).catch((error: unknown) => {
    spool.log(`hook ${harness}: ${messageOf(error)}`);
    writeLine(2, `carryover hook: ${messageOf(error)}`);
    return EMPTY_REPLY;
  });
  writeLine(1, reply);
  process.exit(0);
}
