// One server process with a small heap is given too much of everything, and has to serve on.
import { once } from 'node:events';
import { get, request, type IncomingMessage } from 'node:http';
import { afterAll, afterEach, beforeAll, describe, expect, it } from '@jest/globals';
import { LIMITS } from '#libs/contract';
import { Agent, reply, say } from '../support/agent.js';
import { catalogOf, Hosted } from '../support/hosted.js';
import { Machine, type Running } from '../support/machine.js';
import { Store } from '../support/memory.js';
import { publish } from '../support/team.js';
import { until } from '../support/until.js';
import { useWorld, type Member } from '../support/world.js';

const HEAP_MB = 256;
const world = useWorld({ worker: false });
let server: Running;
let admin: Member;
let neighbour: Member;
const ids: Record<string, string> = {};

beforeAll(async () => {
  admin = await world.newMember({ role: 'admin' });
  const machine = new Machine({ DATABASE_URL: world.database.url, NODE_OPTIONS: `--max-old-space-size=${HEAP_MB}` });
  server = machine.start('serve', '--no-worker');
  const url = await server.url();
  [admin, neighbour] = [admin.via({ url }), (await world.newMember()).via({ url })];
  await publish(admin, catalogOf({ url }));
  ids.STORE = (await Store.create(admin)).id;
  ids.SESSION = (await Agent.start(admin)).id;
  ids.HOSTED = (await Hosted.create(admin)).id;
});
afterEach(() => neighbour.get('/v1/me'));
afterAll(() => Machine.disposeAll());

const text = (length: number) => 'x'.repeat(length);
const many = <Item>(count: number, make: (index: number) => Item) => Array.from({ length: count }, (_, n) => make(n));
const pairs = (count: number) => Object.fromEntries(many(count, (n) => [`k${n}`, 'v']));
const nested = (depth: number) => '['.repeat(depth) + ']'.repeat(depth);
const repeated = (name: string, count: number) => many(count, (n) => `${name}=v${n}`).join('&');

const [STORES, WRITE] = ['POST /v1/memory_stores', 'POST /v1/memory_stores/STORE/write'];
const [EVENTS, HANDOFFS] = ['POST /v1/sessions/SESSION/events', 'POST /v1/handoffs'];
const [AGENTS, REVISIONS] = ['POST /v1/agents', 'POST /v1/workspaces/default/revisions'];
const event = (fields: object) => ({ events: [{ type: 'agent.message', ...fields }] });
const agent = (fields: object) => ({ name: 'a', model: 'm', ...fields });
const tool = (fields: object) => ({
  type: 'custom',
  name: 't',
  description: 'd',
  input_schema: { type: 'object' },
  ...fields,
});
const descriptor = (fields: object) => ({ descriptor: { schema_version: 1, ...fields } });

/** For a size, the body that has it, or the query. */
const PAST: [keyof typeof LIMITS, string, (size: number) => unknown][] = [
  ['bodyBytes', EVENTS, text],
  ['bodyDepth', EVENTS, nested],
  ['bodyValues', EVENTS, (n) => many(n, () => 0)],
  ['smallBodyBytes', 'POST /oauth/register', text],
  ['name', STORES, (n) => ({ name: text(n) })],
  ['path', 'POST /v1/projects', (n) => ({ cwd: `/${text(n - 1)}` })],
  ['metadataPairs', STORES, (n) => ({ name: 'a', metadata: pairs(n) })],
  ['metadataKey', STORES, (n) => ({ name: 'a', metadata: { [text(n)]: 'v' } })],
  ['metadataValue', STORES, (n) => ({ name: 'a', metadata: { k: text(n) } })],
  ['eventsPerBatch', EVENTS, (n) => ({ events: many(n, () => say('a')) })],
  ['eventBytes', EVENTS, (n) => event({ content: many(8, () => ({ type: 'text', text: text(Math.ceil(n / 8)) })) })],
  ['eventBlocks', EVENTS, (n) => event({ content: many(n, () => ({ type: 'text', text: 'a' })) })],
  ['eventDepth', EVENTS, (n) => event({ type: 'agent.other', deep: JSON.parse(nested(n)) })],
  ['gitListItems', EVENTS, (n) => event({ type: 'carryover.git_state', uncommitted: many(n, String) })],
  [
    'hostedEventBytes',
    'POST /v1/sessions/HOSTED/events',
    (n) =>
      event({
        type: 'user.message',
        content: [{ type: 'image', source: { type: 'base64', media_type: 'image/png', data: text(n + 3) } }],
      }),
  ],
  ['initialEvents', 'POST /v1/sessions', (n) => ({ initial_events: many(n, () => say('a')) })],
  [
    'sessionStores',
    'POST /v1/sessions',
    (n) => ({ resources: many(n, () => ({ type: 'memory_store', memory_store_id: ids.STORE })) }),
  ],
  ['contextFacts', 'POST /v1/sessions/HOSTED', (n) => ({ context: pairs(n) })],
  ['contextValue', 'POST /v1/sessions/HOSTED', (n) => ({ context: { k: text(n) } })],
  ['agentSystem', AGENTS, (n) => agent({ system: text(n) })],
  ['agentTools', AGENTS, (n) => agent({ tools: many(n, (index) => tool({ name: `t${index}` })) })],
  ['toolDescription', AGENTS, (n) => agent({ tools: [tool({ description: text(n) })] })],
  ['toolSchema', AGENTS, (n) => agent({ tools: [tool({ input_schema: { type: 'object', title: text(n) } })] })],
  ['description', AGENTS, (n) => agent({ description: text(n) })],
  ['pollWaitSeconds', 'GET /v1/environments/default/work/poll', (n) => `block_ms=${n * 1000}`],
  ['handoffSummary', HANDOFFS, (n) => ({ summary: text(n) })],
  ['handoffItems', HANDOFFS, (n) => ({ summary: 'a', next_steps: many(n, String) })],
  ['handoffItem', HANDOFFS, (n) => ({ summary: 'a', next_steps: [text(n)] })],
  ['handoffFiles', HANDOFFS, (n) => ({ summary: 'a', files_touched: many(n, String) })],
  ['historyBytes', 'GET /v1/sessions/SESSION/history', (n) => `max_bytes=${n}`],
  ['memoryBytes', WRITE, (n) => ({ path: '/a.md', content: text(n) })],
  ['memoryPathBytes', WRITE, (n) => ({ path: `/${text(n - 1)}`, content: '' })],
  ['memoryPathSegments', WRITE, (n) => ({ path: '/a'.repeat(n), content: '' })],
  ['writesPerBatch', 'POST /v1/memory_stores/STORE/batch', (n) => ({ writes: many(n, () => ({})) })],
  ['changesPerPage', 'GET /v1/memory_stores/STORE/changes', (n) => `limit=${n}`],
  ['changeWaitSeconds', 'GET /v1/memory_stores/STORE/changes', (n) => `wait=${n}`],
  ['storeDescription', STORES, (n) => ({ name: 'a', description: text(n) })],
  ['searchQuery', 'GET /v1/search', (n) => `q=${text(n)}`],
  ['searchStores', 'GET /v1/search', (n) => `q=a&${repeated('memory_store_id', n)}`],
  ['searchTags', 'GET /v1/search', (n) => `q=a&${repeated('tag', n)}`],
  ['tokenBudget', 'GET /v1/search', (n) => `q=a&max_tokens=${n}`],
  ['linkDocuments', 'POST /v1/memory_stores/STORE/links', (n) => ({ kind: 'web', documents: many(n, () => ({})) })],
  ['descriptorItems', REVISIONS, (n) => descriptor({ models: many(n, () => ({})) })],
  ['descriptorStores', REVISIONS, (n) => descriptor({ stores: many(n, () => ({})) })],
  ['descriptorProbes', REVISIONS, (n) => descriptor({ requires: many(n, () => ({})) })],
  ['secretLength', 'PUT /v1/secrets/big', (n) => ({ value: text(n) })],
  [
    'workspacesNamed',
    'POST /v1/invitations',
    (n) => ({ email: 'a@acme.example', workspaces: many(n, () => 'default') }),
  ],
  ['longestSignInSeconds', 'POST /v1/tenant', (n) => ({ sign_in_lifetime_seconds: n })],
  ['harnessesPerReport', 'POST /v1/capture_health', (n) => ({ harnesses: many(n, () => ({})) })],
  ['longestErasure', 'POST /v1/erasures', (n) => ({ text: text(n) })],
];

it.each(PAST)('refuses input just past the limit %s, and names it', async (name, route, make) => {
  const [method, path] = route.replace(/STORE|SESSION|HOSTED/, (placeholder) => ids[placeholder]).split(' ');
  const input = make(LIMITS[name] + 1);

  const answer = await (method === 'GET'
    ? admin.request(method, `${path}?${input}`)
    : admin.request(method, path, input));

  const status = /^(small)?bodyBytes$/i.test(name) ? 413 : 400;
  expect([answer.status, answer.text]).toEqual([status, expect.stringContaining(String(LIMITS[name]))]);
});

/** Nearly a whole body of events. One character outside Latin-1 doubles what a string takes of the heap. */
const fullBatch = () => Buffer.from(JSON.stringify({ events: many(127, () => reply(`ж${' '.repeat(65_000)}.`)) }));

/** Sends the same bytes on many connections at once, and gives the statuses that were answered. */
async function flood(count: number, path: string, body: Buffer, headers = {}) {
  const send = async () => {
    const options = {
      method: 'POST',
      agent: false,
      headers: { 'x-api-key': admin.key, connection: 'keep-alive', ...headers },
    };
    const sending = request(admin.url + path, options);
    const [response] = await once(sending.end(body), 'response');
    await once(response.resume(), 'end');
    sending.on('error', () => undefined).destroy();
    return response.statusCode;
  };
  return new Set(await Promise.all(many(count, send)));
}

describe('many bodies at once', () => {
  it.each([{}, { 'transfer-encoding': 'chunked' }])('that are too large are all refused (%j)', async (headers) => {
    const body = Buffer.alloc(LIMITS.bodyBytes + 1, ' ');

    expect(await flood(40, `/v1/sessions/${ids.SESSION}/events`, body, headers)).toEqual(new Set([413]));
  });

  it("of the largest size wait unread for their turn, and another tenant's goes past them", async () => {
    const [busy, other, body] = [await Agent.start(admin), await Agent.start(neighbour), fullBatch()];
    const gate = await world.holdLock(admin, 'session', busy.id);
    const statuses = flood(20, `${busy.path}/events`, body);
    await gate.untilBlocked(1);

    const { status } = await neighbour.request('POST', `${other.path}/events`, body).finally(() => gate.release());

    expect(status).toBe(200);
    // A slow machine may not get to the last ones in time.
    expect([...(await statuses)].filter((answered) => answered !== 503)).toEqual([200]);
  });
});

describe('stream readers that have stopped reading', () => {
  const [READERS, BATCHES] = [20, 2];

  it('hold no connection and not their backlog, hold up nobody, and miss nothing', async () => {
    const session = await Agent.start(admin);
    for (let sent = 0; sent < BATCHES; sent++) await admin.post(`${session.path}/events`, fullBatch());
    const open = async (after: number): Promise<IncomingMessage> => {
      const url = `${admin.url}${session.path}/events/stream?after=${after}`;
      return (await once(get(url, { agent: false, headers: { 'x-api-key': admin.key } }), 'response'))[0];
    };
    const readToEnd = async (stream: IncomingMessage) => {
      let [frames, tail] = [0, ''];
      for await (const chunk of stream.setEncoding('latin1')) {
        const parts = (tail + chunk).split('\n\n');
        tail = parts.pop()!;
        frames += parts.filter((frame) => frame.startsWith('event: agent.message')).length;
        if (parts.some((frame) => frame.includes('The end.'))) return frames;
      }
    };

    const stalled = await Promise.all(many(READERS, () => open(0)));
    await until('each has been sent something', () => stalled.every((stream) => stream.readableLength > 0), 120_000);
    const inTransaction = 'SELECT FROM pg_stat_activity WHERE usename = $1 AND xact_start IS NOT NULL';
    await until('no connection is in use', async () => !(await world.sql(inTransaction, world.database.name))[0]);
    const keen = await open(0);
    await session.send(say('The end.'));

    expect([await readToEnd(keen), await readToEnd(stalled[0])]).toEqual([127 * BATCHES, 127 * BATCHES]);
    for (const stream of stalled) stream.destroy();
  });
});
