import { afterEach, describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { Agent, checkout } from './support/agent.js';
import { Machine } from './support/machine.js';
import { mcpOverHttp } from './support/mcp.js';
import { actorOf, sdkOf, Store, useMemoryServices } from './support/memory.js';
import { Folder } from './support/synced-folder.js';
import { publish } from './support/team.js';
import { DAY, useWorld, type Member } from './support/world.js';

const world = useWorld({ worker: false });
const services = useMemoryServices(world);
afterEach(async () => {
  Folder.closeAll();
  await Machine.disposeAll();
});

const SESSION = 'sesn_000000000000000000000001';
const writer = (session: string) => `/v1/memory_writers/${session}`;
const restore = (member: Member, version: string, body = {}) =>
  member.request('POST', `/v1/memory_versions/${version}/restore`, body);

/** A store, with each kind of change by path. */
class Notes extends Store {
  static async of(member: Member, files: Record<string, string> = {}) {
    return new Notes(member, (await Store.create(member, files)).id);
  }

  async at(path: string) {
    return (await this.member.get(`${this.route}/memories?path=${path}&view=full`)).data[0];
  }

  async move(from: string, path: string) {
    return this.member.post(`${this.route}/memories/${(await this.at(from)).id}`, { path });
  }

  async remove(path: string) {
    await this.member.delete(`${this.route}/memories/${(await this.at(path)).id}`);
  }

  redact({ memory_version_id: id }) {
    return this.member.post(`${this.route}/memory_versions/${id}/redact`);
  }

  /** Signs what `work` writes as a session's. Only a runner can move a memory in a session's name, and that is slow. */
  async inSession<Result>(work: () => Promise<Result>, session = SESSION) {
    const [{ last_change: last }] = await world.sql('SELECT last_change FROM memory_stores WHERE id = $1', this.id);
    const result = await work();
    await world.sql(
      'UPDATE memory_versions SET session_id = $1 WHERE store_id = $2 AND change > $3',
      session,
      this.id,
      last,
    );
    return result;
  }

  async asOf(at: string, query = '') {
    const { data, gaps } = await this.member.get(`${this.route}/snapshot?view=full&at=${at}&${query}`);
    return { files: Object.fromEntries(data.map(({ path, content }) => [path, content])), gaps };
  }

  /** What became of each memory, by its path: the reason if it was skipped. */
  async revert(session = SESSION) {
    const { memories } = await this.member.post(`${writer(session)}/revert`, {});
    return Object.fromEntries(memories.map(({ path, action, reason }) => [path, reason ?? action]));
  }
}

/** A time after all that has happened, and before all that will. */
function moment() {
  const now = world.clock.now().toISOString();
  world.clock.advance(1000);
  return now;
}

async function prune(admin: Member) {
  world.clock.advance(2 * DAY);
  await publish(admin, { retention: { memory_versions: '1d' } });
  await admin.post('/v1/workspaces/default/retention', { dry_run: false });
}

describe("a session's writes", () => {
  it('name it and its person, whether it writes, resolves or deletes, and are listed across stores', async () => {
    const member = await world.newMember();
    const agent = await Agent.start(member);
    const mcp = await mcpOverHttp(member);
    const session_id = agent.id;
    await mcp.call('write_memory', { path: '/a.md', content: 'one', session_id });
    await mcp.call('write_memory', { path: '/team.md', content: 'ours', shared: true, session_id });
    await mcp.call('write_memory', { path: '/other.md', content: 'in no session', shared: true });
    const stale = { path: '/a.md', content: 'two', expected_sha256: '0'.repeat(64), session_id };
    const [id] = /memconf_\w+/.exec((await mcp.attempt('write_memory', stale)).text)!;
    await mcp.call('resolve_conflict', { id, resolution: 'use_conflict', session_id });
    await mcp.call('delete_memory', { path: '/a.md', session_id });

    const signed = { created_by: { session_id }, author: { email: member.about.email } };
    expect(await member.list(`${writer(session_id)}/versions?limit=1`)).toMatchObject([
      { ...signed, path: '/a.md', operation: 'deleted' },
      { ...signed, path: '/a.md', operation: 'modified' },
      { ...signed, path: '/team.md', operation: 'created' },
      { ...signed, path: '/a.md', operation: 'created' },
    ]);
    expect(await mcp.call('memory_history', { path: '/a.md', session_id })).toContain(
      `deleted by ${member.about.email}'s agent (${session_id})`,
    );
  });

  it('name it even before its hooks have reached the server', async () => {
    const member = await world.newMember();
    const named = { harness: 'claude-code', external_id: 'late' };
    await (
      await mcpOverHttp(member, { ...checkout(), ...named })
    ).call('write_memory', { path: '/a.md', content: 'a' });

    const agent = await Agent.start(member, named);

    expect(await member.list(`${writer(agent.id)}/versions`)).toMatchObject([{ path: '/a.md' }]);
  });
});

describe('a store as of a time', () => {
  it('has each memory with the path and text that it had then', async () => {
    const beforeAll = moment();
    const notes = await Notes.of(await world.newMember(), { '/a.md': 'one', '/d/b.md': 'b' });
    const first = moment();
    await notes.write('/a.md', 'two');
    const { id } = await notes.move('/a.md', '/c.md');
    await notes.remove('/d/b.md');
    await notes.write('/a.md', 'another');
    const second = moment();
    await notes.write('/c.md', 'three');

    expect(await notes.asOf(beforeAll)).toEqual({ files: {}, gaps: null });
    expect(await notes.asOf(first)).toEqual({ files: { '/a.md': 'one', '/d/b.md': 'b' }, gaps: null });
    expect(await notes.asOf(second)).toEqual({ files: { '/a.md': 'another', '/c.md': 'two' }, gaps: null });
    expect((await notes.asOf(first, 'path_prefix=/d/')).files).toEqual({ '/d/b.md': 'b' });
    expect((await notes.asOf(first, `memory_id=${id}`)).files).toEqual({ '/a.md': 'one' });
    expect(await notes.asOf(first, 'path=/c.md')).toEqual({ files: {}, gaps: null });
    expect(await notes.member.list(`${notes.route}/snapshot?limit=1&at=${moment()}`)).toEqual(
      (await notes.member.list(`${notes.route}/memory_versions`)).slice(0, 2).reverse(),
    );
  });

  it('names a memory whose version is redacted, and shows no earlier text in its place', async () => {
    const notes = await Notes.of(await world.newMember(), { '/a.md': 'one', '/b.md': 'b' });
    const leaked = await notes.write('/a.md', 'leaked');
    const then = moment();
    await notes.write('/a.md', 'clean');
    await notes.redact(leaked);

    const gaps = { pruned: false, redacted_memory_ids: [leaked.id] };
    expect(await notes.asOf(then)).toEqual({ files: { '/b.md': 'b' }, gaps });
    expect(await notes.asOf(then, 'path=/a.md')).toEqual({ files: {}, gaps });
    expect((await notes.asOf(then, 'path=/b.md')).gaps).toBeNull();
    expect((await notes.asOf(moment())).gaps).toBeNull();
  });

  it('says so where retention has taken a version, a whole memory, or one between two that it kept', async () => {
    const admin = await world.newMember({ role: 'admin' });
    const edited = await Notes.of(admin, { '/a.md': 'one', '/b.md': 'b' });
    const emptied = await Notes.of(admin, { '/a.md': 'one' });
    const held = await Notes.of(admin, { '/a.md': 'held by a conflict' });
    await held.tryCreate('/a.md', 'refused');
    const { id } = await held.write('/a.md', 'one');
    const then = moment();
    await emptied.remove('/a.md');
    for (const notes of [edited, emptied, held]) await notes.write('/a.md', 'two');
    const later = moment();
    await prune(admin);

    const pruned = { pruned: true, redacted_memory_ids: [] };
    expect(await edited.asOf(then)).toEqual({ files: { '/b.md': 'b' }, gaps: pruned });
    expect(await emptied.asOf(then)).toEqual({ files: {}, gaps: pruned });
    expect(await held.asOf(then)).toEqual({ files: {}, gaps: { pruned: false, redacted_memory_ids: [id] } });
    for (const notes of [edited, emptied, held])
      expect(await notes.asOf(later)).toMatchObject({ files: { '/a.md': 'two' }, gaps: null });

    await admin.post(`${held.route}/conflicts/${(await held.conflicts())[0].id}/resolve`, {
      resolution: 'keep_current',
    });
    await admin.post('/v1/workspaces/default/retention', { dry_run: false });
    expect(await held.versions()).toMatchObject([{ content: 'two' }]);
    const diff = await admin.request('GET', `/v1/memory_versions/${(await held.versions())[0].id}/diff`);
    expect(diff).toMatchObject({ code: 'memory_version_unavailable', message: expect.stringContaining('Retention') });
  });
});

describe('a version', () => {
  it('is compared with the one before it, or with any other that the caller can see', async () => {
    const notes = await Notes.of(await world.newMember(), { '/a.md': 'one\ntwo\n' });
    await notes.write('/a.md', 'one\n2\n');
    await notes.move('/a.md', '/b.md');
    await notes.remove('/b.md');
    const [deleted, moved, edited, created] = (await notes.versions()).map(({ id }) => id);
    const diff = (id: string, query = '') => notes.member.get(`/v1/memory_versions/${id}/diff?${query}`);

    expect(await diff(edited)).toMatchObject({
      from: { id: created },
      patch: '--- a/a.md\n+++ b/a.md\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n',
      lines_added: 1,
      lines_removed: 1,
      minimal: true,
    });
    expect(await diff(created)).toMatchObject({ from: null, lines_added: 2 });
    expect((await diff(moved)).patch).toBe('--- a/a.md\n+++ b/b.md\n');
    expect((await diff(deleted, `from=${created}`)).patch).toContain('+++ /dev/null\n@@ -1,2 +0,0 @@\n-one\n-two');
    expect((await diff(edited, `from=${edited}`)).patch).toBe('');
    const foreign = await (await Notes.of(await world.newMember())).write('/a.md', 'theirs');
    await expect(diff(edited, `from=${foreign.memory_version_id}`)).rejects.toThrow('not_found');
  });

  it('is restored as a new one, unless the memory has changed or the text is redacted', async () => {
    const notes = await Notes.of(await world.newMember());
    const first = await notes.write('/a.md', 'one');
    const second = await notes.write('/a.md', 'two');
    const moved = await notes.move('/a.md', '/b.md');
    const guarded = ({ memory_version_id }) =>
      restore(notes.member, first.memory_version_id, { expected_version_id: memory_version_id });

    expect((await guarded(second)).code).toBe('memory_precondition_failed');
    expect((await guarded(moved)).body).toMatchObject({ outcome: 'modified', memory: { id: first.id } });
    expect((await guarded(moved)).body.outcome).toBe('unchanged');
    expect(await notes.files()).toEqual({ '/a.md': 'one' });
    expect(await notes.versions()).toHaveLength(4);
    await notes.redact(second);
    expect((await restore(notes.member, second.memory_version_id)).code).toBe('memory_version_unavailable');
    await notes.member.post(`${notes.route}/archive`);
    expect((await restore(notes.member, moved.memory_version_id)).code).toBe('memory_store_archived');
  });

  it('brings a deleted memory back under its id, for the official SDK and search too, at a path that is free', async () => {
    const notes = await Notes.of(await world.newMember());
    const { id, memory_version_id: version } = await notes.write('/a.md', 'walrus');
    await notes.remove('/a.md');
    await notes.write('/a.md/below.md', 'in the way');

    expect((await restore(notes.member, version)).code).toBe('memory_path_conflict');
    expect((await restore(notes.member, version, { path: '/b.md' })).body.outcome).toBe('created');

    const sdk = sdkOf(notes.member);
    expect(await sdk.memories.retrieve(id, { memory_store_id: notes.id })).toMatchObject({ content: 'walrus' });
    expect(await sdk.retrieve(notes.id)).toMatchObject({ memory_count: 2 });
    expect((await notes.member.get('/v1/search?q=walrus')).data).toMatchObject([{ id, path: '/b.md' }]);
  });
});

describe('reverting a session', () => {
  it('undoes creates, edits, deletes and moves in every store, once, and can itself be undone', async () => {
    const admin = await world.newMember({ role: 'admin' });
    const files = { '/edited.md': 'one\n', '/gone.md': 'gone\n', '/moved.md': 'moved\n', '/remade.md': 'old\n' };
    const [notes, other] = [await Notes.of(admin, files), await Notes.of(admin)];
    await other.inSession(() => other.write('/new.md', 'new'));
    await notes.inSession(async () => {
      await notes.write('/edited.md', 'two\n');
      await notes.move('/moved.md', '/elsewhere.md');
      for (const path of ['/gone.md', '/remade.md']) await notes.remove(path);
      await notes.write('/remade.md', 'new\n');
    });
    const written = await notes.files();

    const preview = await admin.get(`${writer(SESSION)}/revert?view=full`);
    expect(await notes.files()).toEqual(written);
    expect(preview.memories).toMatchObject([
      { path: '/remade.md', action: 'delete', memory_version_id: null },
      { path: '/remade.md', action: 'recreate' },
      { path: '/gone.md', action: 'recreate' },
      { path: '/elsewhere.md', action: 'modify', new_path: '/moved.md' },
      { path: '/edited.md', action: 'modify', patch: expect.stringContaining('-two\n+one\n') },
      { path: '/new.md', action: 'delete', memory_store_id: other.id },
    ]);
    const apply = () => admin.post(`${writer(SESSION)}/revert`, { expected_plan_sha256: preview.plan_sha256 });
    const { memories } = await apply();
    expect([await notes.files(), await other.files()]).toEqual([files, {}]);

    expect((await apply()).memories.map(({ action }) => action)).toEqual(Array(6).fill('none'));
    expect(await admin.list('/v1/audit?action=memory.revert')).toMatchObject([
      { subject_id: SESSION, details: { memory_version_ids: memories.map((memory) => memory.memory_version_id) } },
    ]);

    for (const { previous_version_id: version } of memories.reverse()) await restore(admin, version);
    await notes.revert();
    expect([await notes.files(), await other.files()]).toEqual([written, { '/new.md': 'new' }]);
  });

  it('keeps what others did since, and says why it leaves a memory as it is', async () => {
    const paths = ['/log', '/overlap', '/renamed', '/twice', '/taken', '/deleted', '/redacted', '/grown'];
    const notes = await Notes.of(await world.newMember(), Object.fromEntries(paths.map((path) => [path, 'one\n'])));
    const append = (path: string, line: string) => notes.write(path, `${line}\n`, { append: true });
    const base = await notes.write('/grown', `${'x'.repeat(60_000)}\none\n`);
    const hidden = await notes.at('/redacted');
    await notes.inSession(async () => {
      for (const path of ['/log', '/overlap', '/renamed', '/deleted', '/redacted', '/new']) await append(path, 'bad');
      await notes.write(base.path, 'one\n');
      await notes.move('/twice', '/twice2');
      await notes.remove('/taken');
    });
    for (const path of ['/log', '/new']) await append(path, 'good');
    await notes.inSession(() => append('/log', 'worse'));
    await append('/log', 'better');
    await append('/grown', 'y'.repeat(60_000));
    await notes.write('/overlap', 'one\nbad, corrected\n');
    await notes.move('/renamed', '/renamed2');
    await notes.move('/twice2', '/twice3');
    await notes.write('/taken/below', 'theirs\n');
    await notes.remove('/deleted');
    await notes.redact(hidden);
    const before = await notes.files();

    expect(await notes.revert()).toEqual({
      '/log': 'modify',
      '/new': 'modify',
      '/renamed2': 'modify',
      '/deleted': 'none',
      '/overlap': 'overlap',
      '/twice3': 'moved',
      '/taken': 'path_taken',
      '/redacted': 'redacted',
      '/grown': 'too_large',
    });
    const changed = { '/log': 'one\ngood\nbetter\n', '/new': 'good\n', '/renamed2': 'one\n' };
    expect(await notes.files()).toEqual({ ...before, ...changed });

    await notes.remove('/taken/below');
    expect(await notes.revert()).toMatchObject({ '/taken': 'recreate', '/log': 'none' });
  });

  it('swaps two paths back, gives a path that two want to the later, and frees none by a move that it skips', async () => {
    const notes = await Notes.of(await world.newMember(), {
      '/a': 'a',
      '/b': 'b',
      '/c': 'c',
      '/d': 'd',
      '/e': 'first',
    });
    await notes.inSession(async () => {
      for (const [from, to] of ['at', 'ba', 'tb', 'cx', 'dc']) await notes.move(`/${from}`, `/${to}`);
      await notes.remove('/e');
    });
    await notes.write('/d', 'theirs');
    await notes.write('/e', 'second');
    await notes.inSession(() => notes.remove('/e'));

    expect(await notes.revert()).toMatchObject({ '/c': 'path_taken', '/x': 'path_taken' });
    expect(await notes.files()).toEqual({ '/a': 'a', '/b': 'b', '/c': 'd', '/d': 'theirs', '/e': 'second', '/x': 'c' });
  });

  it('reaches a synced folder, with its swaps and the memories that come back', async () => {
    const files = { '/a': 'a', '/b': 'b', '/c': 'c' };
    const notes = await Notes.of(await world.newMember(), files);
    const folder = new Folder(notes);
    await folder.sync();
    await notes.inSession(async () => {
      for (const [from, to] of ['at', 'ba', 'tb']) await notes.move(`/${from}`, `/${to}`);
      await notes.remove('/c');
    });
    await folder.sync();

    await notes.revert();
    await folder.sync();

    expect([folder.files(), await notes.files(), await notes.conflicts()]).toEqual([files, files, []]);
  });

  it('by an agent skips a store that its session has attached read-only', async () => {
    const notes = await Notes.of(await world.newMember());
    await notes.inSession(() => notes.write('/a.md', 'a'));
    const agent = { ...actorOf(notes.member), permissions: [], readOnlyStoreIds: [notes.id] };

    expect((await services.reverts.apply(agent, SESSION, {}, 'basic')).memories).toMatchObject([
      { reason: 'read_only' },
    ]);
    expect(await notes.files()).toEqual({ '/a.md': 'a' });
  });

  it('skips an archived store, and an edit whose base is pruned', async () => {
    const admin = await world.newMember({ role: 'admin' });
    const [notes, archived] = [await Notes.of(admin, { '/a.md': 'one' }), await Notes.of(admin)];
    await notes.inSession(() => notes.write('/a.md', 'two'));
    await archived.inSession(() => archived.write('/b.md', 'b'));
    await admin.post(`${archived.route}/archive`);
    await prune(admin);

    expect(await notes.revert()).toEqual({ '/a.md': 'pruned', '/b.md': 'archived' });
    expect([await notes.files(), await archived.files()]).toEqual([{ '/a.md': 'two' }, { '/b.md': 'b' }]);
  });

  it('does nothing if a write gets in after the preview, and happens once if it is sent twice at once', async () => {
    const notes = await Notes.of(await world.newMember());
    await notes.inSession(() => Promise.all([notes.write('/a.md', 'bad\n'), notes.write('/b.md', 'bad\n')]));
    const { plan_sha256 } = await notes.member.get(`${writer(SESSION)}/revert`);
    const gate = () => world.holdLock(notes.member, 'storePaths', notes.id);

    const [, refused] = await (
      await gate()
    ).race(
      () => notes.write('/a.md', 'good\n', { append: true }),
      () => notes.member.request('POST', `${writer(SESSION)}/revert`, { expected_plan_sha256: plan_sha256 }),
    );
    expect(refused).toMatchObject({ status: 409, code: 'revert_plan_changed' });
    expect(await notes.files()).toEqual({ '/a.md': 'bad\ngood\n', '/b.md': 'bad\n' });

    expect(
      await (
        await gate()
      ).race(
        () => notes.revert(),
        () => notes.revert(),
      ),
    ).toEqual([
      { '/a.md': 'modify', '/b.md': 'delete' },
      { '/a.md': 'none', '/b.md': 'none' },
    ]);
  });

  it('changes nothing if one of its writes fails', async () => {
    const notes = await Notes.of(await world.newMember(), { '/a.md': 'one' });
    await notes.inSession(() => Promise.all([notes.write('/a.md', 'two'), notes.write('/b.md', 'b')]));
    await world.admin.setLimits(notes.member.about.tenant, { storage_bytes: 1 });

    await expect(notes.revert()).rejects.toThrow('quota');

    expect(await notes.files()).toEqual({ '/a.md': 'two', '/b.md': 'b' });
  });

  it('is for its owner and admins, through MCP too, and goes on once the session is deleted', async () => {
    const owner = await world.newMember();
    const colleague = await world.newMember({ beside: owner });
    const admin = await world.newMember({ beside: owner, role: 'admin' });
    const [agent, other, silent] = [await Agent.start(owner), await Agent.start(owner), await Agent.start(owner)];
    const mcp = await mcpOverHttp(owner);
    await mcp.call('write_memory', { path: '/a.md', content: 'bad', session_id: agent.id });
    await mcp.call('write_memory', { path: '/b.md', content: 'bad', session_id: other.id });
    await agent.close();
    await owner.delete(agent.path);
    const ask = async (method: string, id: string) => {
      const { status, message } = await colleague.request(
        method,
        `${writer(id)}/revert`,
        method === 'GET' ? undefined : {},
      );
      return { status, message };
    };

    expect([await ask('GET', agent.id), await ask('POST', agent.id)]).toMatchObject([{ status: 200 }, { status: 403 }]);
    expect(await ask('POST', silent.id)).toEqual({ ...(await ask('POST', 'sesn_unknown')), status: 404 });
    expect((await admin.post(`${writer(other.id)}/revert`, {})).memories).toMatchObject([{ action: 'delete' }]);

    const [, confirm] = /confirm "(\w+)"/.exec(await mcp.call('revert_memories', { id: agent.id }))!;
    expect(await mcp.call('revert_memories', { id: agent.id, confirm, session_id: silent.id })).toContain(
      '- delete /a.md',
    );
    const [{ id: version_id }] = await owner.list(`${writer(silent.id)}/versions`);
    expect(await mcp.call('diff_memory', { version_id })).toContain('\n-bad\n');
  });

  it('leaves the lines of others and no more, however the appends were interleaved, and the past as it was', async () => {
    const member = await world.newMember();
    const append = fc.record({ path: fc.constantFrom('/a', '/b'), isOwn: fc.boolean() });
    let sessions = 0;
    const property = fc.asyncProperty(fc.array(append, { minLength: 3, maxLength: 7 }), async (appends) => {
      const [notes, session] = [await Notes.of(member), `sesn_${sessions++}`];
      const theirs: Record<string, string> = {};
      for (const [line, { path, isOwn }] of [...appends, { path: '/a', isOwn: true }].entries()) {
        const write = () => notes.write(path, `${line}\n`, { append: true });
        await (isOwn ? notes.inSession(write, session) : write());
        if (!isOwn) theirs[path] = `${theirs[path] ?? ''}${line}\n`;
      }
      const [written, then] = [await notes.files(), moment()];

      await notes.revert(session);

      expect(await notes.files()).toEqual(theirs);
      expect(await notes.asOf(then)).toEqual({ files: written, gaps: null });
    });
    await fc.assert(property, { seed: 8, numRuns: 6 });
  });
});

it('the CLI shows the past and who wrote it, and takes it back', async () => {
  const notes = await Notes.of(await world.newMember());
  const machine = new Machine({ CARRYOVER_URL: notes.member.url, CARRYOVER_API_KEY: notes.member.key });
  const memory = (...args: string[]) => machine.run('memory', ...args);
  const leaked = await notes.write('/leak.md', 'leaked');
  await notes.write('/a.md', 'one\n');
  const then = ['--store', notes.id, '--as-of', moment()];
  await notes.remove('/leak.md');
  await notes.redact(leaked);
  const bad = await notes.inSession(() => notes.write('/a.md', 'bad\n'));

  const [list, read, unknown, history, diff, preview] = await Promise.all([
    memory('list', ...then),
    memory('read', 'a.md', ...then),
    memory('read', 'leak.md', ...then),
    memory('history', '--session', SESSION),
    memory('diff', 'a.md', '--store', notes.id),
    memory('revert', SESSION),
  ]);
  expect(list).toMatchObject({ stdout: expect.stringContaining('/a.md'), stderr: expect.stringContaining(leaked.id) });
  expect(read.stdout).toBe('one\n');
  expect(unknown).toMatchObject({ code: 1, stderr: expect.stringContaining('is not known') });
  expect(history.stdout).toContain(`${notes.member.about.email} (${SESSION})`);
  expect(diff.stdout).toContain('-one\n+bad\n');
  expect(preview.stdout).toContain('-bad\n+one\n');

  const applied = await memory(.../carryover memory (revert .*)/.exec(preview.stdout)![1].split(' '));
  expect(applied.stdout).toContain(bad.memory_version_id);
  expect(await notes.files()).toEqual({ '/a.md': 'one\n' });
  expect((await memory('restore', bad.memory_version_id)).stdout).toMatch(/^Restored \/a.md/);
  expect(await notes.files()).toEqual({ '/a.md': 'bad\n' });
});
