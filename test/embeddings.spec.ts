// Search by meaning, on stock Postgres and with a scripted endpoint. test/slow has pgvector.
import { afterEach, describe, expect, it } from '@jest/globals';
import { EmbeddingStatus } from '#libs/contract';
import { Agent } from './support/agent.js';
import type { Caller } from './support/caller.js';
import { byTopic, embedded, startEmbeddingEndpoint, statusOf } from './support/embedding-endpoint.js';
import { catalogOf } from './support/hosted.js';
import { Machine } from './support/machine.js';
import { Store } from './support/memory.js';
import { publish } from './support/team.js';
import { until } from './support/until.js';
import { MINUTE, useWorld, type Member } from './support/world.js';

const world = useWorld({
  env: {
    CARRYOVER_SECRET_KEY: 'a made-up master key',
    CARRYOVER_INDEX_DELAY: '1m',
    CARRYOVER_EMBEDDING_SCAN_LIMIT: '100',
    CARRYOVER_EMBEDDING_WAIT: '1m',
  },
});
const closers = [];
afterEach(async () => {
  closers.splice(0).forEach((close) => close());
  await Machine.disposeAll();
});

const NOTES = { '/a.md': 'We deploy on Tuesdays.', '/b.md': 'Postgres runs on db-01.', '/c.md': 'Lunch is at noon.' };

async function team(files: Record<string, string> = NOTES, vectorOf?: (text: string, model: string) => unknown) {
  const [admin, endpoint] = await Promise.all([world.newMember({ role: 'admin' }), startEmbeddingEndpoint(vectorOf)]);
  closers.push(endpoint.close);
  const store = await Store.create(admin);
  const writes = Object.entries(files).map(([path, content]) => ({ op: 'put', path, content }));
  for (let at = 0; at < writes.length; at += 100)
    await admin.post(`${store.route}/batch`, { writes: writes.slice(at, at + 100) });
  const name = (fields = {}, rest = {}) => publish(admin, { embedding: { ...endpoint.embedding, ...fields }, ...rest });
  return { admin, endpoint, store, name };
}

async function readyTeam(...args: Parameters<typeof team>) {
  const made = await team(...args);
  await made.name();
  await embedded(made.admin);
  return made;
}

const many = (count: number, text: string) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`/n${n}.md`, text]));
const ask = (caller: Caller, q: string, rest = '') => caller.get(`/v1/search?${new URLSearchParams({ q })}&${rest}`);
const found = async (caller: Caller, q: string, rest = '') => {
  const { data, warnings } = await ask(caller, q, rest);
  return [...data.map(({ path }) => path), ...warnings.map(({ code }) => code)];
};
const rows = (table: string, { about }: Member) =>
  world.sql(`SELECT * FROM ${table} WHERE tenant_id = $1`, about.tenantId);
const failing = (admin: Caller, failure: string) =>
  until(`the endpoint is ${failure}`, async () => (await statusOf(admin)).failure === failure);
const held = () => {
  let release;
  return { gate: new Promise((resolve) => (release = resolve)), release };
};

describe('workers', () => {
  it('embed what was there and what comes later, in batches, with the secret, and no session', async () => {
    const { admin, endpoint, store, name } = await team({ ...NOTES, ...many(40, 'Nothing much.') });
    await Agent.working(admin, 'Ship the narwhal');
    await world.pass(MINUTE, admin);
    await admin.request('PUT', '/v1/secrets/key', { value: 'canary-77e1\n' });
    expect([await found(admin, 'release'), await rows('embedding_backlog', admin)]).toEqual([[], []]);

    await name({ api_key: { secret: 'key' }, dimensions: 5 });
    expect(EmbeddingStatus.parse(await embedded(admin))).toMatchObject({
      model: 'first',
      dimensions: 5,
      memories: { total: 43, embedded: 43, pending: 0, refused: 0 },
      pgvector: false,
    });
    const call = { path: '/v1/embeddings', authorization: 'Bearer canary-77e1', model: 'first', dimensions: 5 };
    expect(endpoint.calls).toMatchObject([call, call]);

    await store.write('/d.md', 'Invoices go out monthly.');
    await Store.create(admin, { '/e.md': 'A walrus.' });
    await Agent.working(admin, 'Feed the second narwhal');
    await embedded(admin);
    await world.pass(MINUTE, admin);
    expect((await ask(admin, 'narwhal', 'type=session')).data).toHaveLength(2);
    expect(await Promise.all(['release', 'billing', 'pinniped'].map((q) => found(admin, q)))).toEqual([
      ['/a.md'],
      ['/d.md'],
      ['/e.md'],
    ]);
    expect(endpoint.inputs().join()).not.toContain('narwhal');
    expect(world.logs.join() + (await world.dump())).not.toContain('canary-77e1');
  });

  it('pass over a memory that the endpoint refuses, and come back to it', async () => {
    const { admin, endpoint, name } = await team({ '/0.md': 'A poison walrus.', ...NOTES });
    endpoint.before = ({ input }, response) => input.join().includes('poison') && response.writeHead(500).end();
    await name();
    expect(await embedded(admin)).toMatchObject({ memories: { embedded: 3, refused: 1 }, failure: null });
    expect([await found(admin, 'release'), await found(admin, 'walrus')]).toEqual([['/a.md'], ['/0.md']]);

    endpoint.before = undefined;
    await world.pass(MINUTE, admin);
    await until('it is embedded', async () => (await statusOf(admin)).memories.embedded === 4);
  });

  it('wait ever longer for an endpoint that fails, blame no memory, and go on at a prewarm', async () => {
    const { admin, endpoint, store, name } = await team();
    endpoint.before = (_, response) => response.writeHead(400).end();
    await name();
    await failing(admin, 'bad_answer');
    for (let round = 0; round < 4; round++) await world.pass(5 * MINUTE, admin);
    const calls = endpoint.calls.length;
    await store.write('/d.md', 'More.');
    await world.pass(0, admin);

    const status = await statusOf(admin);
    expect(status).toMatchObject({ state: 'indexing', memories: { pending: 4, refused: 0 } });
    expect(Date.parse(status.retry_at) - +world.clock.now()).toBeGreaterThan(30_000);
    expect(endpoint.calls).toHaveLength(calls);
    const machine = new Machine({ CARRYOVER_URL: admin.url, CARRYOVER_API_KEY: admin.key });
    expect((await machine.run('workspace', 'embeddings')).stdout).toMatch(/0 of 4 memories[^]*not with success/);

    endpoint.before = undefined;
    await admin.request('POST', '/v1/workspaces/default/prewarm');
    await embedded(admin);
  });

  it('say so when the secret is missing, and call nothing', async () => {
    const { admin, endpoint, name } = await team();
    await name({ api_key: { secret: 'unset' } });
    await failing(admin, 'secret_missing');
    expect([await found(admin, 'deploy'), endpoint.calls]).toEqual([['/a.md', 'semantic_unavailable'], []]);
  });

  it('keep no vector of text that has changed or gone, even if it changed while they waited', async () => {
    const { admin, endpoint, store } = await readyTeam();
    const [first, second] = [held(), held()];
    endpoint.before = ({ input }) => (input.join().includes('walrus') ? first : second).gate;
    await store.write('/a.md', 'A walrus.');
    expect(await rows('search_vectors', admin)).toHaveLength(2);
    await until('the walrus is on its way', () => endpoint.inputs().join().includes('walrus'));
    const { id } = await store.write('/a.md', 'An invoice.');
    first.release();
    await until('the invoice is on its way', () => endpoint.inputs().join().includes('invoice'));
    expect(await rows('search_vectors', admin)).toHaveLength(2);

    second.release();
    await embedded(admin);
    expect([await found(admin, 'billing'), await found(admin, 'pinniped')]).toEqual([['/a.md'], []]);
    await admin.request('DELETE', `${store.route}/memories/${id}`);
    expect(await rows('search_vectors', admin)).toHaveLength(2);
  });

  it('drop the vectors of a workspace that no longer names a model, which then costs nothing', async () => {
    const { admin, endpoint, store } = await readyTeam();
    await publish(admin);
    await until('they are gone', async () => (await rows('search_vectors', admin)).length === 0);
    await store.write('/d.md', 'Ship it.');
    expect(await rows('embedding_backlog', admin)).toEqual([]);
    expect((await ask(admin, 'ship', 'explain=true')).data[0].explain).not.toHaveProperty('semantic');
    expect([(await statusOf(admin)).state, endpoint.calls.length]).toEqual(['off', 1]);
  });
});

describe('a search', () => {
  it('keeps exact matches first, and its phrases, filters and explanation', async () => {
    const { admin } = await readyTeam({
      ...many(70, 'Release.'),
      '/exact.md': 'When do we ship? Ask billing about the invoice, and the database.',
      '/tagged.md': '---\ntags: [ops]\n---\nDeploy, deploy and deploy. Then postgres.',
      '/expired.md': '---\ntags: [ops]\nexpires: 2001-01-01\n---\nDeploy.',
      ...Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`/lunch${n}.md`, 'Lunch.'])),
    });
    const { data } = await ask(admin, 'when do we ship', 'explain=true&limit=100');
    expect(data.slice(0, 2)).toMatchObject([{ path: '/exact.md' }, { explain: { bm25: 0 } }]);
    for (const { score, explain } of data)
      expect(Object.values<number>(explain).reduce((sum, part) => sum + part)).toBeCloseTo(score, 2);

    expect(await found(admin, 'shipment', 'tag=ops')).toEqual(['/tagged.md']);
    expect(await found(admin, 'shipment "then postgres"')).toEqual(['/tagged.md']);
    expect(await found(admin, '"shipment"')).toEqual([]);
  });

  it('shows the piece of a long memory that is nearest', async () => {
    const filler = '今日の昼食 is at noon 🍜\n'.repeat(150);
    const { admin, endpoint } = await readyTeam({ '/long.md': `${filler}${'The walrus sleeps.\n'.repeat(60)}` });
    expect((await ask(admin, 'pinniped')).data).toMatchObject([{ snippet: expect.stringMatching(/^….*walrus/) }]);
    for (const input of endpoint.inputs()) expect(input.isWellFormed() && Buffer.byteLength(input) <= 1401).toBe(true);
  });

  it("sees nothing of another workspace's, with the same model", async () => {
    const { admin, endpoint } = await readyTeam();
    await admin.post('/v1/workspaces', { name: 'other' });
    await publish(admin, { embedding: endpoint.embedding }, 'other');
    const inOther = { 'carryover-workspace': 'other' };
    await admin.request('POST', '/v1/memory_stores', { name: 'empty' }, inOther);
    expect((await admin.request('GET', '/v1/search?q=release', undefined, inOther)).body.data).toEqual([]);
  });

  it('compares only the newest of a store past the limit, and says so', async () => {
    const { admin, store } = await readyTeam({ '/a.md': 'Deploy.', ...many(100, 'Lunch.') });
    await store.write('/z.md', 'Deploy.');
    await embedded(admin);
    expect(await found(admin, 'release')).toEqual(['/z.md', 'semantic_partial']);
  });

  it('goes by words, with a warning, when the endpoint is wrong, guarded or down', async () => {
    const { admin, endpoint } = await readyTeam();
    const answerOf = (vector: string) => `{"data": [{"index": 0, "embedding": ${vector}}]}`;
    const vectors = ['[1, 0]', '[NaN, 0, 0, 0, 1]', '[null, 0, 0, 0, 1]', '[1e999, 0, 0, 0, 1]', '[0, 0, 0, 0, 0]'];
    for (const body of [
      ...vectors.map(answerOf),
      '{"data": []}',
      '<html>',
      ' '.repeat(700_000) + answerOf('[1, 0, 0, 0, 0]'),
    ]) {
      endpoint.before = (_, response) => response.end(body);
      expect(await found(admin, 'deploy')).toEqual(['/a.md', 'semantic_unavailable']);
    }
    endpoint.before = undefined;
    expect(await found(admin, 'deploy')).toEqual(['/a.md']);

    const calls = endpoint.calls.length;
    const guarded = await world.startServer({ env: { CARRYOVER_PUBLIC_URL: 'https://carryover.example' } });
    expect(await found(admin.via(guarded), 'deploy')).toEqual(['/a.md', 'semantic_unavailable']);
    expect(endpoint.calls).toHaveLength(calls);
    await guarded.close();

    endpoint.before = (_, response) => response.destroy();
    expect(await found(admin, 'deploy')).toEqual(['/a.md', 'semantic_unavailable']);
  });

  it('waits for a slow endpoint once, and then rests it', async () => {
    const { admin, endpoint } = await readyTeam();
    const impatient = await world.startServer({ env: { CARRYOVER_EMBEDDING_WAIT: '1s' } });
    endpoint.before = () => held().gate;
    expect(await found(admin.via(impatient), 'deploy')).toEqual(['/a.md', 'semantic_unavailable']);
    endpoint.before = undefined;
    expect(await found(admin.via(impatient), 'release')).toEqual(['semantic_unavailable']);
    await until('it is asked again', async () => {
      world.clock.advance(15_000);
      return (await found(admin.via(impatient), 'release'))[0] === '/a.md';
    });
    await impatient.close();
  });
});

describe('a change of model', () => {
  it('holds up hosted sessions until the re-index is done, and never mixes the two', async () => {
    // The second model's "release" is the first one's "lunch".
    const vectorOf = (text: string, model: string) => (model === 'first' ? byTopic(text) : byTopic(text).toReversed());
    const { admin, endpoint, name } = await readyTeam(NOTES, vectorOf);
    const models = catalogOf({ url: endpoint.embedding.base_url });
    const readiness = () => admin.get('/v1/workspaces/default/readiness');
    await name({ api_key: 'none' }, models);
    expect(await readiness()).toMatchObject({ ready: true, checks: [{ field: 'embedding', failure: null }] });

    const { gate, release } = held();
    endpoint.before = () => gate;
    await name({ id: 'second' }, models);
    expect(await admin.request('POST', '/v1/sessions')).toMatchObject({
      status: 503,
      code: 'semantic_index_incompatible',
    });
    expect(await readiness()).toMatchObject({
      code: 'semantic_index_incompatible',
      checks: [{ name: 'second', failure: 'reindexing' }],
    });
    expect(await statusOf(admin)).toMatchObject({ state: 'reindexing', memories: { embedded: 0, pending: 3 } });
    expect(await found(admin, 'release postgres')).toEqual(['/b.md', 'semantic_index_incompatible']);

    release();
    await embedded(admin);
    expect(await found(admin, 'release')).toEqual(['/a.md']);
    expect((await admin.request('POST', '/v1/sessions')).status).toBe(200);
  });

  it('drops what the former model answers late, and is no change if that had built nothing', async () => {
    const { admin, endpoint, name } = await team(NOTES, (text, model) => (model === 'first' ? [1, 1] : byTopic(text)));
    const [first, second] = [held(), held()];
    endpoint.before = ({ model }) => (model === 'first' ? first : second).gate;
    await name();
    await until('the first is asked', () => endpoint.calls.length === 1);
    await name({ id: 'second' });
    await until('the second is asked', () => endpoint.calls.length === 2);
    const jobs = async () =>
      (await rows('outbox', admin)).filter(({ kind, attempts }) => kind === 'search.embed' && attempts > 0);
    first.release();
    await until('the first has ended', async () => (await jobs()).length === 1);
    expect([await rows('search_vectors', admin), (await statusOf(admin)).state]).toEqual([[], 'indexing']);

    second.release();
    expect(await embedded(admin)).toMatchObject({ dimensions: 5 });
  });
});
