// The build bundles this file as dist/hook.cjs, which bin/carryover.js runs without the rest of the CLI.
import { accessSync, constants } from 'node:fs';
import { handleHook, makePrivateFolder, messageOf, parseObject, Spool } from '#libs/client';
import { findRecorder } from '#libs/harnesses';

/** A payload with this field tests an installed command, and is not recorded. */
export const PROBE_FIELD = 'carryover_probe';

const EMPTY_REPLY = '{}';
const STDIN_WAIT_MS = 1000;
const MAX_PAYLOAD_BYTES = 64 * 1024 * 1024;

/** All of stdin, or what has come of it when the wait is over. */
function readStdin(): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const finish = (): void => resolve(new TextDecoder().decode(Buffer.concat(chunks)));
    // Timers run before input is polled, so after a stall of the machine the input gets one more turn.
    setTimeout(() => setImmediate(finish), STDIN_WAIT_MS);
    process.stdin.on('end', finish).on('error', reject);
    process.stdin.on('data', (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes > MAX_PAYLOAD_BYTES) reject(new Error(`The payload is over the limit of ${MAX_PAYLOAD_BYTES} bytes.`));
      else chunks.push(chunk);
    });
  });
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
    process.stderr.on('error', () => {}).write(`carryover hook: ${messageOf(error)}\n`);
    return EMPTY_REPLY;
  });
  process.stdout.on('error', () => {}).write(`${reply}\n`, () => process.exit(0));
}
