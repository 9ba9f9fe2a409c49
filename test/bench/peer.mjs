// Times a write and a search over MCP beside the protocol's reference memory server. It has no target.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ApiClient } from '#libs/client';
import { LIMITS } from '#libs/contract';
import { prose } from './prose.mjs';
import { describeMachine, median, startServer } from './support.mjs';

const SIZES = [1000, 10_000];
const [WARM_UP_CALLS, CALLS] = [50, 51];
const MEMORY_BYTES = 500;
const PEER = fileURLToPath(import.meta.resolve('@modelcontextprotocol/server-memory/dist/index.js'));

/** The peer finds only what holds a query whole, so each memory has a word of its own to be asked for. */
const wordOf = (number) => `case${String(number).padStart(6, '0')}`;
const nameOf = (number) => `note-${number}.md`;
const textOf = (number) => `${wordOf(number)} ${prose(number, MEMORY_BYTES)}`.slice(0, MEMORY_BYTES);
const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);

async function connect(transport) {
  const client = new Client({ name: 'bench', version: '1.0.0' });
  await client.connect(transport);
  const call = async (name, input) => {
    const { isError, content } = await client.callTool({ name, arguments: input });
    if (isError) throw new Error(`${name} failed: ${content[0].text}`);
    return content[0].text;
  };
  return { call, close: () => client.close() };
}

async function openCarryover({ url, key }) {
  const requestInit = { headers: { authorization: `Bearer ${key}` } };
  const { call, close } = await connect(new StreamableHTTPClientTransport(new URL('/mcp', url), { requestInit }));
  const api = new ApiClient({ url, key });
  await call('list_memories', { shared: true });
  const store = (await api.get('/v1/memory_stores')).data.find(({ kind }) => kind === 'workspace');
  return {
    async fill(numbers) {
      const writes = numbers.map((number) => ({ op: 'put', path: `/${nameOf(number)}`, content: textOf(number) }));
      while (writes.length > 0)
        await api.post(`/v1/memory_stores/${store.id}/batch`, { writes: writes.splice(0, LIMITS.writesPerBatch) });
    },
    write: (number) => call('write_memory', { shared: true, path: nameOf(number), content: textOf(number) }),
    search: (number) => call('search_memory', { query: wordOf(number) }),
    close,
  };
}

async function openPeer(home) {
  const env = { HOME: home, MEMORY_FILE_PATH: join(home, 'peer.jsonl') };
  const { call, close } = await connect(
    new StdioClientTransport({ command: process.execPath, args: [PEER], env, cwd: home, stderr: 'ignore' }),
  );
  const create = (numbers) =>
    call('create_entities', {
      entities: numbers.map((number) => ({ name: nameOf(number), entityType: 'note', observations: [textOf(number)] })),
    });
  return {
    async fill(numbers) {
      for (let done = 0; done < numbers.length; done += 1000) await create(numbers.slice(done, done + 1000));
    },
    write: (number) => create([number]),
    search: (number) => call('search_nodes', { query: wordOf(number) }),
    close,
  };
}

/** The servers take turns. Each answer must name the memory that was written or sought. */
async function compare(servers, action, numbers) {
  const times = servers.map(() => []);
  for (const number of numbers) {
    for (const [side, server] of servers.entries()) {
      const started = performance.now();
      const answer = await server[action](number);
      times[side].push(performance.now() - started);
      if (!answer.includes(nameOf(number))) throw new Error(`A ${action} missed ${nameOf(number)}: ${answer}`);
    }
  }
  const [ours, peer] = times.map((all) => median(all.slice(WARM_UP_CALLS)));
  return {
    'Carryover, ms': +ours.toFixed(1),
    'peer, ms': +peer.toFixed(1),
    'times as fast': +(peer / ours).toFixed(2),
  };
}

console.log(`Beside @modelcontextprotocol/server-memory, on ${describeMachine()}`);
const scratch = mkdtempSync(join(tmpdir(), 'carryover-bench-'));
const server = await startServer(scratch);
const servers = [];
try {
  servers.push(await openCarryover(server.signIn));
  servers.push(await openPeer(scratch));
  const rows = {};
  let stored = 0;
  for (const size of SIZES) {
    // The timed writes bring each to its size.
    const written = range(size - WARM_UP_CALLS - CALLS, size);
    for (const side of servers) await side.fill(range(stored, written[0]));
    rows[`write, ${size} memories`] = await compare(servers, 'write', written);
    const sought = written.map((_, index) => Math.floor((index * size) / written.length));
    rows[`search, ${size} memories`] = await compare(servers, 'search', sought);
    stored = size;
  }
  console.table(rows);
} finally {
  for (const side of servers) await side.close();
  await server.stop();
  rmSync(scratch, { recursive: true, force: true });
}
