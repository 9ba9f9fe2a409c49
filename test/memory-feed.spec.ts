// What a store offers a client that keeps a copy of it: the feed, batches, merges and conflicts.
import { describe, expect, it } from '@jest/globals';
import { mcpOverHttp } from './support/mcp.js';
import { publish, retain } from './support/team.js';
import { DAY, useWorld } from './support/world.js';

const world = useWorld({ worker: false });

async function newStore() {
  const member = await world.newMember({ role: 'admin' });
  const { memory_store_id: id } = await member.get('/v1/workspaces/default');
  const path = `/v1/memory_stores/${id}`;
  const batch = async (...writes) => (await member.post(`${path}/batch`, { writes })).data;
  return {
    member,
    id,
    path,
    batch,
    create: async (at: string, content: string) => (await batch({ op: 'put', path: at, content }))[0].memory,
    changes: (cursor = '', more = '') => member.get(`${path}/changes?view=full${cursor && `&cursor=${cursor}`}${more}`),
    heads: async () =>
      Object.fromEntries((await member.list(`${path}/memories?view=full`)).map((one) => [one.path, one.content])),
    conflicts: () => member.list(`${path}/conflicts?view=full`),
  };
}

const on = (memory, changes = {}) => ({
  op: 'put',
  memory_id: memory.id,
  base_version_id: memory.memory_version_id,
  path: memory.path,
  ...changes,
});
const removal = (memory) => ({ op: 'delete', memory_id: memory.id, base_version_id: memory.memory_version_id });
const brief = ({ data }) => data.map(({ path, content }) => `${path} ${content}`);

describe('the change feed', () => {
  it('gives each memory once, as it is now, and a new reader no old deletion', async () => {
    const store = await newStore();
    const [a, b] = [await store.create('/a', 'one'), await store.create('/b', 'one')];
    const { cursor } = await store.changes();
    const [{ memory }] = await store.batch(on(a, { content: 'two' }));
    await store.batch(removal(b), on(memory, { path: '/c', content: 'three' }));

    const since = await store.changes(cursor);

    expect([brief(since), brief(await store.changes())]).toEqual([['/b null', '/c three'], ['/c three']]);
    expect(await store.changes(since.cursor)).toEqual({
      data: [],
      cursor: since.cursor,
      next_page: null,
      read_only: false,
    });
  });

  it('misses nothing that changes between two pages, and keeps a page within its bytes', async () => {
    const store = await newStore();
    const made = await store.batch(
      ...Array.from({ length: 45 }, (_, n) => ({ op: 'put', path: `/${n}`, content: ' '.repeat(100_000) })),
    );
    const first = await store.changes();
    await store.batch(removal(made[0].memory));

    const second = await store.changes(first.next_page);

    expect([first.data.length, second.data.length, second.data.at(-1).operation, second.next_page]).toEqual([
      41,
      5,
      'deleted',
      null,
    ]);
  });

  it('cannot skip a write that commits after one that began later', async () => {
    const store = await newStore();
    const [a, b] = [await store.create('/a', 'old'), await store.create('/b', 'old')];
    const { cursor } = await store.changes();
    const gate = await world.holdRow('memories', a.id);
    const slow = store.member.post(`${store.path}/memories/${a.id}`, { content: 'slow' });
    await gate.untilBlocked(1);
    await store.member.post(`${store.path}/memories/${b.id}`, { content: 'quick' });

    const first = await store.changes(cursor);
    await Promise.all([gate.release(), slow]);

    expect([brief(first), brief(await store.changes(first.cursor))]).toEqual([['/b quick'], ['/a slow']]);
  });

  it('waits for a write on another server, and gives a reader who has lost access nothing', async () => {
    const store = await newStore();
    const [server, leaver] = [await world.startServer(), await world.newMember({ beside: store.member })];
    const poll = `${store.path}/changes?view=full&wait=55&cursor=${(await store.changes()).cursor}`;
    // Each poll's first read is seen to have begun, and so to be watching, before anything is written.
    const gate = await world.hold('LOCK memory_stores');
    const [waiting, refused] = [store.member.via(server).get(poll), leaver.request('GET', poll)];
    await gate.untilBlocked(2).finally(() => gate.release());
    await store.member.post(`/v1/members/${leaver.about.id}/deactivate`);
    expect((await refused).status).toBe(401);

    await store.create('/a', 'news');

    expect(brief(await waiting)).toEqual(['/a news']);
    await server.close();
  });

  it('refuses a cursor from before a forgotten deletion, or of another history, and can be started over', async () => {
    const [store, other] = [await newStore(), await newStore()];
    const [gone] = [await store.create('/gone', 'x'), await store.create('/a', 'x'), await store.create('/b', 'x')];
    await other.create('/a', 'x');
    const { cursor } = await store.changes();
    await expect(other.changes(cursor)).rejects.toThrow('410 cursor_expired');
    await expect(store.changes((await other.changes()).cursor)).rejects.toThrow('410 cursor_expired');
    await store.batch(removal(gone));
    await publish(store.member, { retention: { memory_versions: '1d' } });
    world.clock.advance(2 * DAY);

    await retain(store.member);

    await expect(store.changes(cursor)).rejects.toThrow('410 cursor_expired');
    expect(await store.member.list(`${store.path}/changes?limit=1`)).toHaveLength(2);
  });
});

describe('a batch', () => {
  it('gives each write its own result, and can be sent again', async () => {
    const store = await newStore();
    const [a, b] = [await store.create('/a', 'a'), await store.create('/b', 'b')];
    const writes = [
      { op: 'put', path: '/new', content: 'new' },
      { op: 'put', path: 'bad', content: 'x' },
      on(a, { path: '/moved', content: 'a' }),
      { op: 'put', path: '/b', content: 'not b' },
      { op: 'put', path: '/c', content: '<<<<<<< a\n=======\n>>>>>>> b\n' },
      { op: 'put', path: '/b', memory_id: b.id, content: 'unguarded' },
      removal(b),
    ];

    const results = await store.batch(...writes);

    expect(results.map(({ status }) => status)).toEqual([
      'created',
      'rejected',
      'modified',
      'conflict',
      'rejected',
      'rejected',
      'deleted',
    ]);
    expect(results[2].memory.id).toBe(a.id);
    expect((await store.batch(writes[0], writes[2], writes[6])).map(({ status }) => status)).toEqual([
      'unchanged',
      'unchanged',
      'deleted',
    ]);
    expect([await store.heads(), await store.conflicts()]).toMatchObject([
      { '/moved': 'a', '/new': 'new' },
      [{ content: 'not b' }],
    ]);
  });

  it('merges a write with a later edit and move, and keeps it as a conflict where they overlap', async () => {
    const store = await newStore();
    const base = await store.create('/a', '1\n2\n3\n');
    await store.batch(on(base, { path: '/moved', content: 'one\n2\n3\n' }));

    const [merged, overlapping, deletion] = await store.batch(
      on(base, { content: '1\n2\nthree\n' }),
      on(base, { content: 'uno\n2\n3\n' }),
      removal(base),
    );

    expect(merged).toMatchObject({ status: 'merged', memory: { path: '/moved', content: 'one\n2\nthree\n' } });
    expect([overlapping.status, deletion.status, await store.heads()]).toEqual([
      'conflict',
      'conflict',
      { '/moved': 'one\n2\nthree\n' },
    ]);
    expect(await store.conflicts()).toMatchObject([{ id: overlapping.conflict_id, content: 'uno\n2\n3\n' }]);
  });

  it('keeps the text, and revives nothing, when the memory or the base is gone', async () => {
    const store = await newStore();
    const [deleted, redacted, other] = [
      await store.create('/a', 'a'),
      await store.create('/b', '1\n2\n3'),
      await store.create('/c', 'c'),
    ];
    await store.batch(removal(deleted), on(redacted, { content: 'one\n2\n3' }));
    await store.member.post(`${store.path}/memory_versions/${redacted.memory_version_id}/redact`);

    await store.batch(
      on(deleted, { content: 'edited' }),
      on(redacted, { content: '1\n2\nthree' }),
      on(other, { base_version_id: deleted.memory_version_id, content: 'x' }),
    );

    expect([await store.heads(), (await store.conflicts()).length]).toEqual([{ '/b': 'one\n2\n3', '/c': 'c' }, 3]);
  });
});

describe('a conflict', () => {
  async function conflicted() {
    const store = await newStore();
    const base = await store.create('/a', 'base\n');
    const [, { conflict_id: id }] = await store.batch(
      on(base, { content: 'ours\n' }),
      on(base, { content: 'theirs\n' }),
    );
    const resolve = (body) => store.member.request('POST', `${store.path}/conflicts/${id}/resolve`, body);
    return { ...store, conflictId: id, resolve, comparison: await store.member.get(`${store.path}/conflicts/${id}`) };
  }

  it.each([
    [{ resolution: 'keep_current' }, { '/a': 'ours\n' }],
    [{ resolution: 'use_conflict' }, { '/a': 'theirs\n' }],
    [
      { resolution: 'use_conflict', path: '/b' },
      { '/a': 'ours\n', '/b': 'theirs\n' },
    ],
    [{ resolution: 'merge', content: 'both\n' }, { '/a': 'both\n' }],
  ])('is ended by %j', async (body, heads) => {
    const store = await conflicted();

    await store.resolve(body);

    expect([await store.heads(), await store.conflicts(), (await store.resolve(body)).status]).toEqual([
      heads,
      [],
      404,
    ]);
  });

  it('stays when its resolution has markers, no text, a stale guard or a taken path', async () => {
    const { comparison, resolve, conflicts, heads } = await conflicted();
    expect(comparison).toMatchObject({
      content: 'theirs\n',
      base_content: 'base\n',
      current: { content: 'ours\n' },
      merges_cleanly: false,
    });

    expect([
      (await resolve({ resolution: 'merge', content: comparison.proposal })).code,
      (await resolve({ resolution: 'merge' })).code,
      (await resolve({ resolution: 'use_conflict', expected_content_sha256: comparison.content_sha256 })).code,
      (await resolve({ resolution: 'use_conflict', path: '/a/b' })).code,
    ]).toEqual(['conflict_markers', 'invalid_request', 'memory_precondition_failed', 'memory_path_conflict']);
    expect([await heads(), (await conflicts()).length]).toEqual([{ '/a': 'ours\n' }, 1]);
  });

  it('is listed, compared and resolved by an agent, whose writes are merged if it names their base', async () => {
    const { member, conflictId: id, heads } = await conflicted();
    const mcp = await mcpOverHttp(member);

    expect(await mcp.call('list_conflicts', { shared: true })).toContain(id);
    expect(await mcp.call('read_conflict', { id })).toContain('ours\n=======\ntheirs');
    await mcp.call('resolve_conflict', { id, resolution: 'merge', content: '1\n2\n3\n' });

    const note = { path: '/a', shared: true };
    const [base_version_id] = /memver_\w+/.exec(await mcp.call('read_memory', note))!;
    await mcp.call('write_memory', { ...note, base_version_id, content: 'one\n2\n3\n' });
    expect(await mcp.call('write_memory', { ...note, base_version_id, content: '1\n2\nthree\n' })).toMatch(/^Merged/);
    expect(await heads()).toEqual({ '/a': 'one\n2\nthree\n' });
  });
});
