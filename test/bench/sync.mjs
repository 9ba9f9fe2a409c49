// Times the folder sync beside the official SDK's, and on a store ten times as large. Exits 1 if a target is missed.
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { ApiClient } from '#libs/client';
import { LIMITS } from '#libs/contract';
import { describeMachine, median, startServer } from './support.mjs';

const [SMALL, LARGE] = [2000, 20_000];
const RUNS = 5;
const CLIENT = fileURLToPath(new URL('sync-client.mjs', import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), 'carryover-bench-'));

function noteOf(number) {
  const line = `Service ${number} is deployed from its own branch, once the checks have passed.\n`;
  return {
    op: 'put',
    path: `/topic-${number % 50}/note-${number}.md`,
    content: `# Note ${number}\n${line.repeat(13)}`,
  };
}

async function fillStore(api, size) {
  const { id } = await api.post('/v1/memory_stores', { name: `notes-${size}` });
  for (let done = 0; done < size; done += LIMITS.writesPerBatch) {
    const writes = Array.from({ length: LIMITS.writesPerBatch }, (_, index) => noteOf(done + index));
    await api.post(`/v1/memory_stores/${id}/batch`, { writes });
  }
  return { storeId: id, size };
}

async function runClient(client, { url, key }, { storeId, size }) {
  const folder = mkdtempSync(join(scratch, 'folder-'));
  const env = { HOME: scratch, BENCH_JOB: JSON.stringify({ client, url, key, storeId, folder }) };
  const result = JSON.parse((await promisify(execFile)(process.execPath, [CLIENT], { env })).stdout);
  if (result.files !== size) throw new Error(`${client} downloaded ${result.files} of ${size} memories.`);
  return result;
}

const mediansOf = (runs) =>
  Object.fromEntries(Object.keys(runs[0]).map((key) => [key, Number(median(runs.map((run) => run[key])).toFixed(1))]));

const atLeast = (what, value, bound) => ({ what, value: +value.toFixed(1), target: `≥ ${bound}`, met: value >= bound });
const atMost = (what, value, bound) => ({ what, value: +value.toFixed(1), target: `≤ ${bound}`, met: value <= bound });

const server = await startServer(scratch);
try {
  const api = new ApiClient(server.signIn);
  console.log(`Filling stores of ${SMALL} and ${LARGE} memories.`);
  const stores = [await fillStore(api, SMALL), await fillStore(api, LARGE)];
  console.log(describeMachine());
  const runs = { sdk: [], small: [], large: [] };
  for (let run = 0; run < RUNS; run++) {
    runs.sdk.push(await runClient('sdk', server.signIn, stores[0]));
    runs.small.push(await runClient('ours', server.signIn, stores[0]));
    runs.large.push(await runClient('ours', server.signIn, stores[1]));
  }
  const [sdk, small, large] = Object.values(runs).map(mediansOf);
  console.table({ SDK: sdk, Carryover: small, 'Carryover, large': large });

  const idleRequests = Math.max(...[...runs.small, ...runs.large].map((run) => run.idleRequests));
  const rows = [
    atLeast('first download, times faster', sdk.downloadMs / small.downloadMs, 5),
    atLeast('idle pass, times faster', sdk.idleMs / small.idleMs, 10),
    { what: 'idle pass, requests', value: idleRequests, target: '1', met: idleRequests === 1 },
    atMost('growth of the first download', large.downloadMs / small.downloadMs, 12),
    atMost('growth of an idle pass', large.idleMs / small.idleMs, 12),
    atMost('growth of memory', large.addedMb / small.addedMb, 12),
  ];
  console.table(rows);
  if (rows.some(({ met }) => !met)) process.exitCode = 1;
} finally {
  await server.stop();
  rmSync(scratch, { recursive: true, force: true });
}
