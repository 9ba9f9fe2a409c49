// One client in a process of its own: a first download, then idle passes. Prints what they took as JSON.
import { subscribe } from 'node:diagnostics_channel';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { median } from './support.mjs';

const IDLE_PASSES = 9;
const { client, url, key, storeId, folder } = JSON.parse(process.env.BENCH_JOB);

const CLIENTS = {
  async ours() {
    const { ApiClient } = await import('#libs/client');
    const { FolderSync } = await import('#libs/sync-engine');
    const { storeServer } = await import('../../dist/apps/cli/src/sync/store.js');
    const server = storeServer(new ApiClient({ url, key }), storeId);
    let sync;
    return {
      greet: () => server.changes({ limit: 1 }),
      download: () => (sync = FolderSync.open(join(folder, 'notes'), server)).sync(),
      pass: () => sync.sync(),
    };
  },
  async sdk() {
    const { default: Anthropic } = await import('@anthropic-ai/sdk');
    const { SessionMemoryStores } = await import('@anthropic-ai/sdk/tools/agent-toolset/node');
    const sdk = new Anthropic({ baseURL: url, apiKey: key, authToken: null });
    const stores = new SessionMemoryStores(sdk, { workdir: folder });
    const resource = { type: 'memory_store', memory_store_id: storeId, name: 'notes', access: 'read_write' };
    return {
      greet: () => sdk.beta.memoryStores.retrieve(storeId),
      download: () => stores.download({ resources: [resource] }),
      pass: () => stores.syncAll(false),
    };
  },
};

let requests = 0;
for (const channel of ['http.client.request.start', 'undici:request:create']) subscribe(channel, () => requests++);

async function measure(work) {
  const [before, start] = [requests, performance.now()];
  await work();
  return { ms: performance.now() - start, requests: requests - before };
}

const { greet, download, pass } = await CLIENTS[client]();
// So that neither is timed loading its HTTP library.
await greet();
const restingKb = process.memoryUsage.rss() / 1024;
const first = await measure(download);
const idle = [];
while (idle.length < IDLE_PASSES) idle.push(await measure(pass));

const result = {
  downloadMs: first.ms,
  downloadRequests: first.requests,
  idleMs: median(idle.map(({ ms }) => ms)),
  idleRequests: Math.max(...idle.map((each) => each.requests)),
  addedMb: (process.resourceUsage().maxRSS - restingKb) / 1024,
  files: readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.md')).length,
};
console.log(JSON.stringify(result));
