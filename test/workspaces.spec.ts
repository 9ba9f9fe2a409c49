// Workspaces, their revisions, and what those mean for sessions.
import { describe, expect, it } from '@jest/globals';
import { Agent, checkout, say, tool } from './support/agent.js';
import { Caller } from './support/caller.js';
import { mcpOverHttp } from './support/mcp.js';
import { publish, retain, revisionsOf } from './support/team.js';
import { useWorld } from './support/world.js';

const world = useWorld();

const newAdmin = () => world.newMember({ role: 'admin' });
const at = (remote: string | null) => ({ cwd: '/src', git: { remote, root: '/src' } });
const attach = (caller: Caller, more = {}, headers = {}) =>
  caller.request(
    'POST',
    '/v1/sessions/attach',
    { harness: 'claude-code', external_id: crypto.randomUUID(), ...checkout(), ...more },
    headers,
  );
const REVISIONS = '/v1/workspaces/default/revisions';

describe('publishing', () => {
  it('the same content gives the same revision, in any order of keys and after others', async () => {
    const admin = await newAdmin();
    const [initial] = await revisionsOf(admin);
    const first = await publish(admin, { thinking: 'low', capture: { tool_output: false, exclude: [] } });
    const second = await publish(admin, { thinking: 'high' });

    expect(await publish(admin, { capture: { exclude: [], tool_output: false }, thinking: 'low' })).toBe(first);
    expect(await publish(admin, { thinking: 'low', capture: { tool_output: false, exclude: [] } })).toBe(first);

    expect(await revisionsOf(admin)).toEqual([first, second, initial]);
    expect((await admin.get('/v1/workspaces/default')).revision_id).toBe(first);
    expect(await admin.list('/v1/audit?action=workspace.publish')).toHaveLength(3);
  });

  it('under a guard lets exactly one of two rivals through, on two servers, and the winner can repeat it', async () => {
    const admin = await newAdmin();
    const server = await world.startServer();
    const [expected_revision_id] = await revisionsOf(admin);
    const guarded = (caller: Caller, thinking: string) => () =>
      caller.request('POST', REVISIONS, { expected_revision_id, descriptor: { schema_version: 1, thinking } });

    const [won, lost] = await (
      await world.holdLock(admin, 'revisions', admin.about.workspaceId)
    ).race(guarded(admin, 'low'), guarded(admin.via(server), 'high'));

    expect(lost.body.error.details).toEqual({
      error_code: 'workspace_revision_changed',
      active_revision_id: won.body.id,
    });
    expect((await guarded(admin, 'low')()).body.id).toBe(won.body.id);
    await server.close();
  });

  it('is undone by activating an earlier revision, which nothing can have changed', async () => {
    const admin = await newAdmin();
    const first = await publish(admin, { thinking: 'low' });
    await publish(admin, { thinking: 'high' });

    await admin.post(`${REVISIONS}/${first}/activate`);

    expect(await admin.get(`${REVISIONS}/active`)).toMatchObject({
      id: first,
      descriptor: { thinking: 'low' },
      activated_by: { id: admin.about.id },
    });
    expect(
      await world.sql(
        `SELECT has_column_privilege(app_role, 'workspace_revisions', 'descriptor', 'UPDATE') AS may FROM installation`,
      ),
    ).toEqual([{ may: false }]);
  });

  it('refuses a command, a secret and a foreign store by their field, and repeats none', async () => {
    const [admin, stranger] = [await newAdmin(), await newAdmin()];
    const token = `ghp_${'aB3'.repeat(12)}`;
    const refusal = async (fields) =>
      (await admin.request('POST', REVISIONS, { descriptor: { schema_version: 1, ...fields } })).message;

    expect(await refusal({ embedding: { id: '!cat x' } })).toMatch(
      /^descriptor\.embedding\.id: must not start with "!"[^x]*$/,
    );
    expect(await refusal({ requires: [{ name: 'a', type: 'http', url: `https://a.example/?t=${token}` }] })).toBe(
      'descriptor.requires.0.url: looks like it holds a secret. Store that as one, and refer to it by name',
    );
    expect(
      await refusal({
        stores: [await stranger.get('/v1/workspaces/default')].map(({ memory_store_id }) => ({ memory_store_id })),
      }),
    ).toContain('descriptor.stores.0.memory_store_id');
    expect(await revisionsOf(admin)).toHaveLength(1);
  });

  it('is for admins in the workspace, and can be left to a key that does nothing else', async () => {
    const admin = await newAdmin();
    const [member, outsider] = [
      await world.newMember({ beside: admin }),
      await world.newMember({ role: 'admin', beside: admin }),
    ];
    await admin.post('/v1/workspaces', { name: 'payments' });
    const ci = new Caller(
      world.url,
      (await admin.post('/v1/keys', { workspace: 'payments', scopes: ['workspace.administer'] })).key,
    );

    await publish(ci, { thinking: 'low' }, 'payments');

    await expect(publish(ci)).rejects.toThrow('404');
    await expect(publish(outsider, {}, 'payments')).rejects.toThrow('404');
    await expect(publish(member)).rejects.toThrow('403');
    expect((await member.request('GET', REVISIONS)).status).toBe(403);
  });
});

describe('a session', () => {
  it('keeps its revision through ten later ones, pruning, a new default and the removal of its workspace', async () => {
    const admin = await newAdmin();
    const { workspaceId } = admin.about;
    const pinned = await publish(admin, { capture: { tool_output: false } });
    const agent = await Agent.finished(admin);
    for (let n = 1; n <= 10; n++) await publish(admin, { max_live_runtimes: n, retention: { revisions: 1 } });
    await admin.post('/v1/workspaces', { name: 'next' });
    await admin.post('/v1/workspaces/next', { is_default: true });
    await admin.delete(`/v1/workspaces/${workspaceId}`);

    expect((await retain(admin, workspaceId)).revisions).toBe(10);
    await admin.post(`${agent.path}/resume`);
    await agent.send(tool('Bash', { command: 'ls' }, 'walrus'));

    expect((await agent.attach()).session).toMatchObject({
      workspace_revision_id: pinned,
      workspace_id: workspaceId,
      state: 'open',
    });
    expect(JSON.stringify(await agent.events())).not.toContain('walrus');
    expect(await admin.get(`/v1/workspaces/${workspaceId}/revisions/${pinned}`)).toMatchObject({
      session_count: 1,
      active: false,
    });
    expect((await attach(admin, {}, { 'carryover-workspace': workspaceId })).code).toBe('workspace_removed');
    expect((await attach(admin)).body.session.workspace_id).toBe((await admin.get('/v1/workspaces/next')).id);
  });

  it('whose revision was pruned while it was archived cannot be resumed, and all else still works', async () => {
    const admin = await newAdmin();
    const agent = await Agent.finished(admin);
    await admin.post(`${agent.path}/archive`);
    await publish(admin, { retention: { revisions: 1 } });
    await retain(admin);
    expect((await admin.request('POST', `${agent.path}/resume`)).code).toBe('session_read_only');

    await admin.post(`${agent.path}/unarchive`);

    expect(await admin.request('POST', `${agent.path}/resume`)).toMatchObject({
      status: 409,
      code: 'workspace_revision_unavailable',
    });
    await expect(agent.attach({ claim: true })).rejects.toThrow('workspace_revision_unavailable');
    await agent.send(say('late'));
    await agent.close();
    expect(await agent.events()).toHaveLength(3);
    await admin.delete(agent.path);
  });

  it('of a schema that this release lacks cannot be resumed, and one with no pin says so', async () => {
    const admin = await newAdmin();
    const [ofNewer, unpinned] = [await Agent.finished(admin), await Agent.finished(admin)];
    await world.sql(
      `UPDATE workspace_revisions SET descriptor = '{"schema_version":2}' WHERE tenant_id = $1`,
      admin.about.tenantId,
    );
    await world.sql('UPDATE sessions SET revision_id = NULL WHERE id = $1', unpinned.id);

    expect((await admin.request('POST', `${ofNewer.path}/resume`)).code).toBe('workspace_revision_unavailable');
    expect([(await ofNewer.read()).warnings, (await unpinned.read()).warnings]).toMatchObject([
      [],
      [{ code: 'no_workspace_revision' }],
    ]);
  });

  it("is briefed from its revision's stores and within its budget", async () => {
    const admin = await newAdmin();
    const { id } = await admin.post('/v1/memory_stores', { name: 'handbook' });
    for (let n = 0; n < 8; n++)
      await admin.post(`/v1/memory_stores/${id}/memories`, { path: `/${n}.md`, content: 'walrus '.repeat(80) });
    const earlier = await Agent.start(admin);

    await publish(admin, { stores: [{ memory_store_id: id }], briefing: { max_bytes: 2500 } });

    const { briefing } = (await Agent.start(admin)).attachment;
    expect([briefing.includes('walrus'), briefing.length <= 2500]).toEqual([true, true]);
    expect((await earlier.attach()).briefing).not.toContain('walrus');
  });
});

describe('capture rules', () => {
  it('are shown to members, and keep a repository outside them from storing anything', async () => {
    const admin = await newAdmin();
    const member = await world.newMember({ beside: admin });
    const running = await Agent.start(member, at('git@other.example:me/running.git'));
    await publish(admin, { capture: { remotes: ['git.example/acme/*'], exclude: ['*/walrus-*'] } });

    expect(await member.list('/v1/capture_rules')).toMatchObject([
      { capture: { remotes: ['git.example/acme/*'], without_remote: false, tool_output: true } },
    ]);
    for (const remote of ['git@other.example:me/walrus.git', 'git@git.example:acme/walrus-pay.git', null]) {
      expect(await attach(member, { ...at(remote), cwd: '/walrus' })).toMatchObject({
        status: 403,
        code: 'capture_not_allowed',
      });
    }
    expect(await world.dump()).not.toMatch(/me\/walrus|walrus-pay|,\/walrus/);
    expect((await attach(member)).status).toBe(200);
    await running.attach();
    await running.turn('It goes on under its own revision');
  });

  it('keep tool output out of the log and the baton, whatever the client sends', async () => {
    const admin = await newAdmin();
    await publish(admin, { capture: { tool_output: false } });
    const agent = await Agent.working(admin);
    const [call, result] = tool('Bash', { command: 'npm test' }, 'Exit code 1\nFAIL narwhal', true);

    const { data } = await agent.send(call, { ...result, stderr: 'narwhal' }, { type: 'carryover.turn_ended' });

    expect(data[1]).toMatchObject({ tool_use_id: data[0].id, is_error: true, content: [], output_withheld: true });
    expect(await world.dump()).not.toContain('narwhal');
    expect((await agent.baton()).summary).toContain('npm test');
  });
});

describe('a remote', () => {
  it('leads sessions, projects, handoffs and tools to the workspace whose pattern says most', async () => {
    const admin = await newAdmin();
    const acme = await admin.post('/v1/workspaces', { name: 'acme', remotes: ['git@Git.Example:acme/*'] });
    const shop = await admin.post('/v1/workspaces', { name: 'shop', remotes: ['git.example/acme/shop'] });
    const landing = async (...args) => (await attach(admin, ...args)).body.session.workspace_id;

    expect([
      await landing(),
      await landing(at('https://git.example/acme/docs')),
      await landing(at(null)),
      await landing({}, { 'carryover-workspace': 'default' }),
    ]).toEqual([shop.id, acme.id, admin.about.workspaceId, admin.about.workspaceId]);

    const project = await admin.post('/v1/projects/lookup', checkout());
    const handoff = await admin.post('/v1/handoffs', { summary: 'walrus', ...checkout() });
    const mcp = await mcpOverHttp(admin, checkout());
    await mcp.call('write_memory', { path: '/a.md', content: 'a', shared: true });
    expect(project.workspace_id).toBe(shop.id);
    expect(await admin.list(`/v1/memory_stores/${shop.memory_store_id}/memories`)).toHaveLength(1);
    expect(await mcp.call('list_handoffs')).toContain(handoff.id);
    expect((await Agent.start(admin)).attachment.handoff.id).toBe(handoff.id);
  });

  it('leads nobody to a workspace that they are not in, or that is removed', async () => {
    const admin = await newAdmin();
    const member = await world.newMember({ beside: admin });
    await admin.post('/v1/workspaces', { name: 'shop', remotes: ['git.example/*'] });
    expect((await attach(member)).body.session.workspace_id).toBe(admin.about.workspaceId);

    await admin.delete('/v1/workspaces/shop');

    expect((await attach(admin)).body.session.workspace_id).toBe(admin.about.workspaceId);
  });
});

describe('a workspace', () => {
  it('can be renamed, and its name and patterns are its own until it is removed', async () => {
    const admin = await newAdmin();
    const { id } = await admin.post('/v1/workspaces', { name: 'one', remotes: ['git.example/*'] });
    const code = async (path: string, body = {}) => (await admin.request('POST', `/v1/workspaces${path}`, body)).code;

    expect(await admin.post('/v1/workspaces/one', { name: 'two' })).toMatchObject({
      id,
      name: 'two',
      remotes: ['git.example/*'],
    });
    expect([
      await code('', { name: 'two' }),
      await code('', { name: 'x', remotes: ['ssh://git.example/*'] }),
      await code('/two', { name: 'default' }),
      await code('/two/purge'),
    ]).toEqual(['name_taken', 'name_taken', 'name_taken', 'workspace_in_use']);
    expect((await admin.request('DELETE', '/v1/workspaces/default')).code).toBe('workspace_is_default');

    await admin.delete('/v1/workspaces/two');
    expect([
      (await admin.list('/v1/workspaces')).length,
      (await admin.list('/v1/workspaces?include_removed=true')).length,
    ]).toEqual([1, 2]);
    await admin.post('/v1/workspaces', { name: 'two' });
    expect(await code(`/${id}/restore`)).toBe('name_taken');
    await admin.post('/v1/workspaces/two', { name: 'three' });
    expect((await admin.post('/v1/workspaces/two/restore')).removed_at).toBeNull();
  });

  it('that is being removed takes no session that comes after, and keeps one that came before', async () => {
    const admin = await newAdmin();
    const { id } = await admin.post('/v1/workspaces', { name: 'shop', remotes: ['git.example/*'] });

    const [before, , behind] = await (
      await world.holdLock(admin, 'revisions', id)
    ).race(
      () => attach(admin),
      () => admin.delete('/v1/workspaces/shop'),
      () => attach(admin),
    );

    expect([before.status, behind.code]).toEqual([200, 'workspace_removed']);
  });

  it('that is purged leaves nothing, and its sessions are not recorded again', async () => {
    const admin = await newAdmin();
    const kept = await Agent.working(admin, 'Elsewhere', at(null));
    const used = (await admin.get('/v1/tenant')).storage_used_bytes;
    const { id, memory_store_id } = await admin.post('/v1/workspaces', { name: 'shop', remotes: ['git.example/*'] });
    await admin.post(`/v1/memory_stores/${memory_store_id}/memories`, { path: '/a.md', content: 'manatee' });
    await admin.request('PUT', '/v1/secrets/manatee', { value: 'x' }, { 'carryover-workspace': id });
    await admin.post('/v1/handoffs', { summary: 'manatee', ...checkout() });
    const agents = [await Agent.finished(admin, 'manatee'), await Agent.start(admin), await Agent.start(admin)];
    await admin.delete('/v1/workspaces/shop');

    await admin.post('/v1/workspaces/shop/purge');
    expect((await admin.request('GET', agents[0].path)).status).toBe(404);
    await world.pass(0, admin);

    expect(await world.dump({ except: ['audit_entries'] })).not.toMatch(new RegExp(`manatee|${id}`));
    await expect(agents[0].attach()).rejects.toThrow('session_deleted');
    expect([(await kept.read()).id, (await admin.get('/v1/tenant')).storage_used_bytes]).toEqual([kept.id, used]);
  });
});

describe('a project', () => {
  const MOVED = 'git@new.example:acme/store.git';

  it('can be renamed, with its store', async () => {
    const admin = await newAdmin();
    const { id, memory_store_id } = await admin.post('/v1/projects', checkout());

    await admin.post(`/v1/projects/${id}`, { name: ' Storefront ' });

    expect(await admin.list('/v1/projects?project=Storefront')).toMatchObject([{ id }]);
    expect((await admin.get(`/v1/memory_stores/${memory_store_id}`)).name).toBe('Storefront');
  });

  it('that has moved is one project at both remotes, with its handoffs', async () => {
    const admin = await newAdmin();
    const before = await Agent.finished(admin, 'Work', {
      cwd: '/src',
      git: { ...checkout().git, root: '/src', branch: null },
    });
    const { id } = before.attachment.project;

    await admin.post(`/v1/projects/${id}/remotes`, { remote: MOVED });

    expect((await Agent.start(admin, at(MOVED))).attachment).toMatchObject({
      project: { id, added_remotes: ['new.example/acme/store'] },
      handoff: { from_session_id: before.id },
    });
    expect((await admin.post('/v1/projects/lookup', checkout())).id).toBe(id);
    expect((await admin.request('POST', `/v1/projects/${id}/remotes`, { remote: '/srv/git/shop' })).status).toBe(400);
  });

  it('stays the same, with its handoffs, when its folder is given a first remote, and not a second', async () => {
    const admin = await newAdmin();
    const here = (remote) => ({ cwd: '/src', git: { root: '/src', branch: 'main', remote } });
    const before = await Agent.finished(admin, 'Work', here(null));
    const { id } = before.attachment.project;

    expect((await admin.post('/v1/projects/lookup', here(MOVED))).id).toBe(id);
    expect((await Agent.start(admin, here(MOVED))).attachment).toMatchObject({
      project: { id, remote: 'new.example/acme/store', added_remotes: [] },
      handoff: { from_session_id: before.id },
    });
    const colleague = await world.newMember({ beside: admin });
    expect((await colleague.post('/v1/projects', at(MOVED))).id).toBe(id);
    expect((await admin.post('/v1/projects', here('git@git.example:acme/other.git'))).id).not.toBe(id);
  });

  it('takes over a remote that has made a project already only when told to, and can give it back', async () => {
    const admin = await newAdmin();
    const [old, early] = [await admin.post('/v1/projects', checkout()), await admin.post('/v1/projects', at(MOVED))];
    const add = (project, take_over: boolean) =>
      admin.request('POST', `/v1/projects/${project.id}/remotes`, { remote: MOVED, take_over });
    const found = async () => (await admin.post('/v1/projects/lookup', at(MOVED))).id;

    expect([(await add(old, false)).code, await found()]).toEqual(['name_taken', early.id]);
    expect([(await add(old, true)).status, await found()]).toEqual([200, old.id]);
    expect(await admin.list('/v1/projects?project=new.example/acme/store')).toMatchObject([{ id: old.id }]);
    expect([(await add(early, true)).status, await found()]).toEqual([200, early.id]);
    expect((await admin.get(`/v1/projects/${early.id}`)).added_remotes).toEqual([]);
  });
});
