import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { Gate } from './support/gate.js';
import { Store } from './support/memory.js';
import { useWorld } from './support/world.js';

const world = useWorld({ worker: false });

const newStore = async () => Store.create(await world.newMember());
const statuses = (replies: { status: number }[]) => replies.map(({ status }) => status);

/** Every write ends by taking its number from this row, so the first racer waits here with all its checks done. */
const holdCounter = (store: Store) =>
  Gate.hold(world.database.superuserUrl, 'SELECT FROM memory_stores WHERE id = $1 FOR NO KEY UPDATE', [store.id]);

describe('racing writes', () => {
  it('let exactly one guarded write win, on any server, and keep the texts of the others', async () => {
    const store = await newStore();
    const there = new Store(store.member.via(await world.startServer()), store.id);
    const base = await store.write('/a', 'base');

    const replies = await (
      await holdCounter(store)
    ).race(
      () => store.tryUpdate(base, { content: 'one' }),
      () => there.tryUpdate(base, { content: 'two' }),
      () =>
        store.member.request('POST', `${store.route}/write`, {
          path: '/a',
          content: 'three',
          expected_content_sha256: base.content_sha256,
        }),
    );

    expect(statuses(replies)).toEqual([200, 409, 409]);
    expect(await store.files()).toEqual({ '/a': 'one' });
    expect((await store.conflicts()).map(({ content }) => content).toSorted()).toEqual(['three', 'two']);
  });

  it('all land when they are unguarded or append', async () => {
    const store = await newStore();
    const { id } = await store.write('/a', 'base');
    const update = (content: string) => () => store.member.post(`${store.route}/memories/${id}`, { content });
    const append = (content: string) => () => store.write('/a', content, { append: true });

    await (await holdCounter(store)).race(update('one'), update('two'), append('three'), append('four'));

    expect((await store.versions()).map(({ content }) => content)).toEqual([
      'two\nthree\nfour',
      'two\nthree',
      'two',
      'one',
      'base',
    ]);
    expect((await store.member.get('/v1/search?q=one+base')).data).toEqual([]);
  });

  it.each([
    ['/a', '/a'],
    ['/a', '/a/b/c'],
    ['/a/b/c', '/a'],
  ])('give %s to the first create, and refuse a create or a rename at %s', async (first, second) => {
    const store = await newStore();
    const other = await store.write('/other', 'other');

    const replies = await (
      await holdCounter(store)
    ).race(
      () => store.tryCreate(first, 'first'),
      () => store.tryCreate(second, 'second'),
      () => store.tryUpdate(other, { path: second }),
    );

    expect(replies.map(({ code }) => code)).toEqual([undefined, 'memory_path_conflict', 'memory_path_conflict']);
    expect(await store.files()).toEqual({ [first]: 'first', '/other': 'other' });
    expect(await store.conflicts()).toMatchObject([{ reason: 'path_taken', path: second, content: 'second' }]);
  });

  it('refuse a rename or a create below a path that a rename is taking', async () => {
    const store = await newStore();
    const memory = await store.write('/old', 'text');
    const other = await store.write('/other', 'text');

    const replies = await (
      await holdCounter(store)
    ).race(
      () => store.tryUpdate(memory, { path: '/new' }),
      () => store.tryUpdate(other, { path: '/new/other' }),
      () => store.tryCreate('/new/below', ''),
    );

    expect(statuses(replies)).toEqual([200, 409, 409]);
  });

  it.each([
    ['archive', 'after', [200, 200]],
    ['archive', 'before', [200, 400]],
    ['delete the store', 'after', [200, 200]],
    ['delete the store', 'before', [200, 404]],
    ['delete the memory', 'after', [200, 409]],
    ['delete the memory', 'before', [200, 404]],
  ])('take turns with a request to %s that comes just %s', async (rival, order, expected) => {
    const store = await newStore();
    const memory = await store.write('/a', 'base');
    const [method, path] = {
      archive: ['POST', '/archive'],
      'delete the store': ['DELETE', ''],
      'delete the memory': ['DELETE', `/memories/${memory.id}?expected_content_sha256=${memory.content_sha256}`],
    }[rival];
    const racers = [
      () => store.tryUpdate(memory, { content: 'late' }),
      () => store.member.request(method, store.route + path),
    ];

    const replies = await (await holdCounter(store)).race(...(order === 'after' ? racers : racers.toReversed()));

    expect(statuses(replies)).toEqual(expected);
  });

  it("make one project and one store of a repository's first two uses", async () => {
    const member = await world.newMember();
    const ensure = () => member.post('/v1/projects', { cwd: '/shop', git: { remote: 'https://git.example/shop' } });
    const project = await ensure();
    await world.sql('DELETE FROM memory_stores WHERE id = $1', project.memory_store_id);

    const [one, other] = await (await world.holdRow('workspaces', member.about.workspaceId)).race(ensure, ensure);

    expect(other).toEqual(one);
    expect(one.memory_store_id).not.toBe(project.memory_store_id);
  });
});

describe('the history of six clients that add tokens to three memories', () => {
  it('has each acknowledged token once and each refused one as a conflict, with no stale read and no gap', async () => {
    const store = await newStore();
    const there = new Store(store.member.via(await world.startServer()), store.id);
    const ids: string[] = [];
    for (const path of ['/0', '/1', '/2']) ids.push((await store.write(path, '')).id);
    const step = fc.record({ target: fc.nat(2), lostAnswer: fc.nat(4).map((roll) => roll === 0) });
    const plans = fc.sample(fc.array(step, { minLength: 30, maxLength: 30 }), { seed: 4, numRuns: 6 });
    const acknowledged: string[][] = [[], [], []];
    const writes: { target: number; token: string; content: string; taken: boolean; unsure: boolean }[] = [];
    const reads: { target: number; content: string }[] = [];

    async function client(plan: (typeof plans)[number], name: number) {
      const via = name % 2 ? store : there;
      for (const [turn, { target, lostAnswer }] of plan.entries()) {
        const due = [...acknowledged[target]];
        const read = await via.member.get(`${via.route}/memories/${ids[target]}`);
        expect(read.content.split(' ')).toEqual(expect.arrayContaining(due));
        reads.push({ target, content: read.content });

        const token = `c${name}t${turn}`;
        const content = `${read.content} ${token}`;
        // A client that hears nothing sends its request again.
        if (lostAnswer) await via.tryUpdate(read, { content });
        const { status } = await via.tryUpdate(read, { content });
        expect([200, 409]).toContain(status);
        if (status === 200) acknowledged[target].push(token);
        writes.push({ target, token, content, taken: status === 200, unsure: lostAnswer });
      }
    }
    await Promise.all(plans.map(client));

    const heads = Object.values<string>(await store.files());
    const kept = (await store.conflicts()).map(({ content }) => content);
    const refused = writes.filter(({ taken }) => !taken);
    expect(refused.length).toBeGreaterThan(0);
    expect(kept.toSorted()).toEqual(refused.map(({ content }) => content).toSorted());
    for (const { target, token, taken, unsure } of writes) {
      const times = heads[target].split(' ').filter((word) => word === token).length;
      expect(taken ? [1] : unsure ? [0, 1] : [0]).toContain(times);
    }
    for (const { target, content } of reads) expect(heads[target].slice(0, content.length)).toBe(content);
    const changes = await world.sql('SELECT change::int FROM memory_versions WHERE store_id = $1 ORDER BY 1', store.id);
    expect(changes.map(({ change }) => change)).toEqual(
      heads
        .join(' ')
        .split(' ')
        .map((_, index) => index + 1),
    );
  });
});
