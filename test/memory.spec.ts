import { describe, expect, it } from '@jest/globals';
import { MemoryConflict, Project, Workspace } from '#libs/contract';
import { actorOf, Store, useMemoryServices } from './support/memory.js';
import { useWorld, type Member } from './support/world.js';

const world = useWorld({ worker: false });
const services = useMemoryServices(world);

const note = (fields: string, body = 'text') => `---\n${fields.replaceAll('; ', '\n')}\n---\n${body}`;

const newStore = async (files?: Record<string, string>) => Store.create(await world.newMember(), files);

describe('a refused write', () => {
  it('is kept once however often it is sent, for every member to see', async () => {
    const store = await newStore();
    const stale = await store.write('/a', 'one');
    const head = await store.write('/a', 'two');

    const first = await store.tryUpdate(stale, { content: 'mine' });
    const again = await store.tryUpdate(stale, { content: 'mine' });

    expect([first.status, first.headers.get('x-should-retry')]).toEqual([409, 'false']);
    expect(again.body.error).toEqual(first.body.error);
    const viewer = await world.newMember({ role: 'viewer', beside: store.member });
    expect((await new Store(viewer, store.id).conflicts()).map((kept) => MemoryConflict.parse(kept))).toMatchObject([
      {
        id: first.body.error.details.conflict_id,
        reason: 'precondition_failed',
        path: '/a',
        content: 'mine',
        memory_id: head.id,
        head_version_id: head.memory_version_id,
        expected_content_sha256: stale.content_sha256,
        author: { email: store.member.about.email },
      },
    ]);
    expect(await viewer.list(`${store.route}/conflicts?path=/a`)).toMatchObject([{ content: null }]);
    expect(await viewer.list(`${store.route}/conflicts?path=/b`)).toEqual([]);
  });

  it('is not kept when it brings no text of its own', async () => {
    const store = await newStore({ '/taken': 'text' });
    const stale = await store.write('/a', 'one');
    const head = await store.write('/a', 'two');

    const replies = [
      await store.tryUpdate(stale, { path: '/b' }),
      await store.tryUpdate(head, { path: '/taken' }),
      await store.tryCreate('/a', 'two'),
    ];

    expect(replies.map(({ status }) => status)).toEqual([409, 409, 409]);
    expect(await store.conflicts()).toEqual([]);
  });

  it('is kept when the memory that it expected at a path has gone', async () => {
    const store = await newStore();
    const memory = await store.write('/a', 'one');
    await store.member.delete(`${store.route}/memories/${memory.id}`);

    await expect(
      store.write('/a', 'more', { expected_content_sha256: memory.content_sha256, append: true }),
    ).rejects.toThrow('409');

    expect(await store.conflicts()).toMatchObject([{ memory_id: null, content: 'more', append: true }]);
    expect(await store.files()).toEqual({});
  });
});

describe('a write by path', () => {
  it('creates, replaces or leaves alone, and says which', async () => {
    const store = await newStore();
    const write = (content: string) => store.member.post(`${store.route}/write`, { path: '/a', content });

    const results = [await write('one'), await write('two'), await write('two')];

    expect(results.map(({ outcome }) => outcome)).toEqual(['created', 'modified', 'unchanged']);
    expect(results[2].memory).toEqual(results[1].memory);
    expect((await store.member.get(store.route)).memory_count).toBe(1);
  });

  it("appends on a new line with the memory's own line ends, up to the limit", async () => {
    const store = await newStore({ '/crlf': 'a\r\nb', '/ended': 'a\n', '/full': 'x'.repeat(102_399) });

    for (const path of ['/crlf', '/ended', '/new']) await store.write(path, 'c', { append: true });

    expect(await store.files()).toMatchObject({ '/crlf': 'a\r\nb\r\nc', '/ended': 'a\nc', '/new': 'c' });
    await expect(store.write('/full', 'c', { append: true })).rejects.toThrow('limit of 102400 bytes');
  });

  it('can refuse a secret, naming its line, and then stores and repeats nothing of it', async () => {
    const store = await newStore();
    const secret = `ghp_${'a1B2c3'.repeat(6)}`;
    const write = { path: '/a', content: `# Deploy\n\nUse ${secret}`, refuse_secrets: true };

    const reply = await store.member.request('POST', `${store.route}/write`, {
      ...write,
      expected_content_sha256: '0'.repeat(64),
    });

    expect(reply).toMatchObject({ status: 400, code: 'secret_detected', message: expect.stringContaining('line 3') });
    expect(JSON.stringify(reply.body) + (await world.dump()) + world.logs.join()).not.toContain(secret);
    await store.write('/a', `Fixed in ${'3eb6f2c5'.repeat(5)}; the token is in $GITHUB_TOKEN.`, {
      refuse_secrets: true,
    });
  });

  it('names the session and its member when an agent writes', async () => {
    const store = await newStore({ '/by-hand': '' });
    const { member } = store;
    const agent = { ...actorOf(member), sessionId: 'sesn_agent' };

    await services.memories.write(agent, store.id, { path: '/a', content: 'text' });
    await services.memories.delete(agent, { storeId: store.id, path: '/a' });

    const byAgent = {
      created_by: { type: 'session_actor', session_id: 'sesn_agent' },
      author: { id: member.about.id },
    };
    expect(await member.list(`${store.route}/memory_versions?session_id=sesn_agent`)).toMatchObject([byAgent, byAgent]);
    expect(await member.list(`${store.route}/memory_versions?api_key_id=${member.about.keyId}`)).toMatchObject([
      { path: '/by-hand' },
    ]);
  });

  it('shows what the front matter says, and follows its changes', async () => {
    const store = await newStore();
    const fields =
      'title: "A\\0B"; tier: working; pinned: true; tags: [x, "y,{z}"]; links: /b.md; branch: fix; expires: 2999-01-01';

    await store.write('/a', note(fields));
    expect(await store.member.list(`${store.route}/memories`)).toMatchObject([
      {
        title: 'A B',
        tier: 'working',
        pinned: true,
        tags: ['x', 'y,{z}'],
        links: ['/b.md'],
        branch: 'fix',
        expires_at: '2999-01-02T00:00:00.000Z',
      },
    ]);
    await store.write('/a', 'plain');
    expect(await store.member.list(`${store.route}/memories`)).toMatchObject([
      { title: null, tier: 'semantic', pinned: false, tags: [], links: [], branch: null, expires_at: null },
    ]);
  });
});

describe('finding by path', () => {
  it('gives that memory alone, and its history across a rename and after a delete', async () => {
    const store = await newStore({ '/b.md.old': '', '/folder/c': '' });
    const { member, route } = store;
    const memory = await store.write('/a.md', 'text');
    await store.tryUpdate(memory, { path: '/b.md' });

    expect(await member.list(`${route}/memories?path=/b.md`)).toMatchObject([{ id: memory.id }]);
    expect(await member.list(`${route}/memories?path=/folder`)).toEqual([]);
    await member.delete(`${route}/memories/${memory.id}`);
    const history = await member.list(`${route}/memory_versions?path=/b.md`);
    expect(history.map(({ path }) => path)).toEqual(['/b.md', '/b.md', '/a.md']);
    expect(await member.list(`/v1/memories/${memory.id}/versions?limit=2`)).toEqual(history);
    expect(await member.list(`${route}/memory_versions?path=/never`)).toEqual([]);
  });

  it('checks a path that comes from another module as it checks one from a request', async () => {
    const store = await newStore();
    const [actor, ref] = [actorOf(store.member), { storeId: store.id, path: '/a\0' }];

    for (const call of [
      () => services.memories.read(actor, ref),
      () => services.memories.delete(actor, ref),
      () => services.versions.history(actor, ref, { limit: 1 }),
      () => services.memories.write(actor, store.id, { path: ref.path, content: '' }),
    ]) {
      await expect(call()).rejects.toMatchObject({ code: 'invalid_request' });
    }
  });
});

describe('workspaces and projects', () => {
  const shop = { cwd: '/home/a/shop', git: { remote: 'git@git.example:acme/shop.git', root: '/home/a/shop' } };

  it('start with a shared store', async () => {
    const member = await world.newMember();

    const stores = await member.list('/v1/memory_stores');

    expect(stores).toMatchObject([{ kind: 'workspace', name: 'shared', project_id: null }]);
    expect((await member.list('/v1/workspaces')).map((workspace) => Workspace.parse(workspace))).toMatchObject([
      { id: member.about.workspaceId, memory_store_id: stores[0].id },
    ]);
  });

  it('give all clones of a repository one project and store, which a lookup never creates', async () => {
    const member = await world.newMember();
    const viewer = await world.newMember({ role: 'viewer', beside: member });
    const clone = { cwd: '/srv/x', git: { remote: 'https://git.example/acme/shop' } };
    expect((await viewer.request('POST', '/v1/projects/lookup', shop)).status).toBe(404);
    expect(await viewer.list('/v1/projects')).toEqual([]);

    const project = Project.parse(await member.post('/v1/projects', shop));

    expect(await member.post('/v1/projects', clone)).toEqual(project);
    expect(await viewer.post('/v1/projects/lookup', clone)).toEqual(project);
    expect(await viewer.get(`/v1/projects/${project.id}`)).toEqual(project);
    expect(await viewer.get(`/v1/memory_stores/${project.memory_store_id}`)).toMatchObject({
      kind: 'project',
      project_id: project.id,
      name: 'shop',
    });
    await member.post('/v1/projects', { cwd: '/home/a/blog' });
    for (const name of [project.id, 'shop', shop.git.remote]) {
      expect(await viewer.list(`/v1/projects?project=${name}`)).toEqual([project]);
    }
    expect(await viewer.list('/v1/projects?limit=1')).toHaveLength(2);
  });

  it("name a project's store as a member could have, whatever its folder is called", async () => {
    const member = await world.newMember();
    const project = await member.post('/v1/projects', { cwd: `/home/a\nb${'c'.repeat(2000)}` });
    const route = `/v1/memory_stores/${project.memory_store_id}`;

    const { name, description } = await member.get(route);

    expect(await member.post(route, { name, description })).toMatchObject({ name: 'a b'.padEnd(255, 'c') });
  });

  it.each([
    ['POST', '/archive'],
    ['DELETE', ''],
  ])('let only an admin %s %s their own stores, and then have empty ones', async (method, suffix) => {
    const member = await world.newMember();
    const admin = await world.newMember({ role: 'admin', beside: member });
    const storeIds = async () => [
      (await member.post('/v1/projects', shop)).memory_store_id,
      (await member.list('/v1/workspaces'))[0].memory_store_id,
    ];

    for (const [index, id] of (await storeIds()).entries()) {
      const store = new Store(member, id);
      await store.write('/a', 'text');
      expect((await member.request(method, store.route + suffix)).code).toBe('auth_forbidden');
      expect((await admin.request(method, store.route + suffix)).status).toBe(200);
      expect(await member.list('/v1/memory_stores')).toHaveLength(2);
      expect(await new Store(member, (await storeIds())[index]).files()).toEqual({});
    }
  });

  it('let a version in their own stores be redacted only by its author or an admin', async () => {
    const member = await world.newMember();
    const store = new Store(member, (await member.post('/v1/projects', shop)).memory_store_id);
    const versions = [await store.write('/a', '1'), await store.write('/a', '2'), await store.write('/a', '3')];
    const redact = async (by: Member, index: number) =>
      (await by.request('POST', `${store.route}/memory_versions/${versions[index].memory_version_id}/redact`)).status;

    expect(await redact(await world.newMember({ beside: member }), 0)).toBe(403);
    expect(await redact(member, 0)).toBe(200);
    expect(await redact(await world.newMember({ role: 'admin', beside: member }), 1)).toBe(200);
  });

  it("show a second workspace's objects by id to its members, in lists only when it is named, and not to others", async () => {
    const member = await world.newMember();
    const outsider = await world.newMember({ role: 'admin', beside: member });
    const { id } = await outsider.post('/v1/workspaces', { name: 'two' });
    await outsider.post('/v1/workspaces/two/members', { member: member.about.id });
    await outsider.delete(`/v1/workspaces/two/members/${outsider.about.id}`);
    const named = { 'anthropic-workspace-id': id };
    const project = (await member.request('POST', '/v1/projects', shop, named)).body;
    const store = new Store(member, project.memory_store_id);
    const memory = await store.write('/a', 'otter');

    for (const list of ['/v1/projects', '/v1/search?q=otter']) {
      expect(await member.list(list)).toEqual([]);
      expect((await member.request('GET', list, undefined, named)).body.data).toHaveLength(1);
    }
    const routes = [
      ...['', '/memories', `/memories/${memory.id}`, '/memory_versions', '/conflicts'].map(
        (rest) => store.route + rest,
      ),
      `/v1/memories/${memory.id}`,
      `/v1/memories/${memory.id}/versions`,
      `/v1/memory_versions/${memory.memory_version_id}`,
      `/v1/projects/${project.id}`,
      `/v1/search?q=otter&memory_store_id=${store.id}`,
    ];
    for (const route of routes) {
      expect([
        route,
        (await member.request('GET', route)).status,
        (await outsider.request('GET', route)).status,
      ]).toEqual([route, 200, 404]);
    }
    expect((await new Store(outsider, store.id).tryUpdate(memory, { content: 'x' })).status).toBe(404);
  });

  it('go with their tenant, with all their memory', async () => {
    const member = await world.newMember();
    const store = new Store(member, (await member.post('/v1/projects', shop)).memory_store_id);
    await store.write('/a', 'text');
    await store.tryCreate('/a', 'refused');

    await world.sql('DELETE FROM tenants WHERE id = $1', member.about.tenantId);

    expect(await world.dump()).not.toContain(member.about.tenantId);
  });
});

describe('the memories for a briefing', () => {
  const brief = (stores: Store[], options: { branch?: string | null; limit: number }) =>
    services.db.inTenant(stores[0].member.about.tenantId, (tx) =>
      services.briefing.listForBriefing(
        tx,
        stores.map(({ id }) => id),
        options,
      ),
    );

  it('come pinned first, then by tier, branch, project and recency, with the working notes of other branches last', async () => {
    const member = await world.newMember();
    const [own, shared] = [await Store.create(member), await Store.create(member)];
    const bestFirst: [Store, string][] = [
      [shared, note('pinned: true; tier: episodic')],
      [shared, note('tier: working; branch: fix-auth')],
      [own, note('branch: fix-auth')],
      [own, note('tier: working')],
      [own, note('tier: procedural')],
      [own, 'newer'],
      [own, 'older'],
      [own, note('tier: episodic')],
      [shared, 'shared'],
      [own, note('branch: billing')],
      [own, note('tier: working; branch: billing')],
    ];
    for (const index of [0, 1, 2, 3, 4, 6, 5, 7, 8, 9, 10]) {
      world.clock.advance(1000);
      await bestFirst[index][0].write(`/${index}.md`, bestFirst[index][1]);
    }

    for (const limit of [1, 6, 50]) {
      const { total, memories } = await brief([own, shared], { branch: 'fix-auth', limit });
      expect(total).toBe(11);
      expect(memories.map(({ content }) => content)).toEqual(bestFirst.slice(0, limit).map(([, content]) => content));
    }
    const detached = await brief([own, shared], { branch: null, limit: 50 });
    expect(detached.memories.slice(-2).map(({ path }) => path)).toEqual(['/10.md', '/1.md']);
  });

  it('are found without reading the whole store', async () => {
    const store = await newStore({ '/a': 'text' });
    await world.sql(
      `INSERT INTO memories (tenant_id, id, store_id, path, version_id, content_sha256, size_bytes, tier, pinned, tags,
                             links, supersedes, files, branch, created_at, updated_at)
       SELECT tenant_id, id || n, store_id, path || n, version_id, content_sha256, size_bytes, tier, pinned, tags,
              links, supersedes, files, (ARRAY[NULL, 'main', 'other'])[n % 3 + 1], created_at, updated_at - n * interval '1 s'
         FROM memories, generate_series(1, 6000) n WHERE store_id = $1`,
      store.id,
    );
    await world.sql('ANALYZE memories');

    const rowsRead = await services.db.inTenant(store.member.about.tenantId, async (tx) => {
      const count = async () =>
        (
          await tx.sql`SELECT (seq_tup_read + idx_tup_fetch)::int AS n FROM pg_stat_xact_user_tables WHERE relname = 'memories'`
        )[0].n;
      const before = await count();
      const { memories } = await services.briefing.listForBriefing(tx, [store.id], { branch: 'main', limit: 50 });
      expect(memories).toHaveLength(50);
      return (await count()) - before;
    });

    expect(rowsRead).toBeGreaterThanOrEqual(50);
    expect(rowsRead).toBeLessThan(300);
  });

  it('leave out what has expired, and the content of what could never fit', async () => {
    const member = await world.newMember();
    const store = await Store.create(member, {
      '/gone.md': note('pinned: true; expires: 2020-01-01'),
      '/long.md': note('title: Long; expires: 2999-01-01', 'x'.repeat(10_000)),
    });

    expect(await brief([store], { limit: 10 })).toMatchObject({
      total: 1,
      memories: [
        { path: '/long.md', title: 'Long', content: null, storeId: store.id, authorEmail: member.about.email },
      ],
    });
  });
});
