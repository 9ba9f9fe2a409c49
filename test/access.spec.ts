// Who may do what. Most of these tests are generated from the routes and tools, so a new one cannot be forgotten.
import { describe, expect, it } from '@jest/globals';
import { Controller, Get, Module } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { demandGuardedRoutes, ForRunners, Requires } from '#libs/auth';
import { Scope, TOOLS } from '#libs/contract';
import { Public, routesOf } from '#libs/platform';
import { ApiModule } from '../apps/api/src/api.module.js';
import { Agent, checkout, say } from './support/agent.js';
import { Caller } from './support/caller.js';
import { catalogOf, HandRunner, Hosted } from './support/hosted.js';
import { mcpOverHttp } from './support/mcp.js';
import { publish } from './support/team.js';
import { useWorld, type Member } from './support/world.js';

const world = useWorld({ worker: false, env: { CARRYOVER_SECRET_KEY: 'a made-up master key' } });

const reflector = new Reflector();
const table = routesOf(ApiModule).map(({ method, path, handler }) => ({
  method: method === 'ALL' ? 'GET' : method,
  template: path
    .replace('{/*rest}', '')
    .replace('*rest', 'one')
    .replace(/:(\w+)/g, '{$1}'),
  name: `${method} ${path}`,
  permission: reflector.get(Requires, handler),
  isPublic: reflector.get(Public, handler),
  forRunners: reflector.get(ForRunners, handler),
}));
const routes = table.filter(({ isPublic }) => !isPublic);
/** The rest only answer that they are not supported. */
const served = routes.filter(({ name }) => !/^ALL|^POST .*resources$/.test(name));

/** Whatever their method, these only read, or only start and end the caller's own sign-ins. */
const OPEN_TO_VIEWERS = [
  'POST /v1/projects/lookup',
  'POST /mcp',
  'DELETE /mcp',
  'POST /auth/logout',
  'POST /auth/device',
  'POST /oauth/authorize',
];

/** One of everything, by the path segment that its id follows. */
async function furnish(member: Member) {
  const agent = await Agent.working(member);
  const { project } = agent.attachment;
  const memory = await member.post(`/v1/memory_stores/${project.memory_store_id}/memories`, {
    path: '/a.md',
    content: 'walrus',
  });
  await (await mcpOverHttp(member)).call('write_memory', { path: '/c.md', content: 'c', session_id: agent.id });
  const admin = await world.newMember({ role: 'admin', beside: member });
  const revision = await publish(admin, catalogOf({ url: 'http://127.0.0.1:1' }));
  const environment = await member.post('/v1/environments', { name: 'walrus' });
  await Hosted.start(member, 'walrus', { environment_id: environment.id });
  return {
    agents: (await member.post('/v1/agents', { name: 'walrus', model: 'm' })).id,
    environments: environment.id,
    work: (await member.list(`/v1/environments/${environment.id}/work`))[0].id,
    sessions: agent.id,
    handoffs: (await agent.baton()).id,
    projects: project.id,
    memory_stores: project.memory_store_id,
    memories: memory.id,
    memory_versions: memory.memory_version_id,
    memory_writers: agent.id,
    revisions: revision,
    secrets: (await admin.request('PUT', '/v1/secrets/walrus', { value: 'x' })).body.name,
    conflicts: (
      await member.request('POST', `/v1/memory_stores/${project.memory_store_id}/memories`, {
        path: '/a.md',
        content: 'b',
      })
    ).body.error.details.conflict_id,
    links: (await admin.post(`/v1/memory_stores/${project.memory_store_id}/links`, { kind: 'web', documents: [] })).id,
    members: member.about.id,
    keys: member.about.keyId,
    workspaces: member.about.workspaceId,
    invitations: (await admin.post('/v1/invitations', { email: 'new@team.example' })).id,
    erasures: (await admin.post('/v1/erasures', { text: 'a leaked string' })).erasure.id,
    group_rules: (await admin.post('/v1/group_rules', { group: 'staff' })).id,
  };
}

/** Less what every request writes: when its key was last used, and its count towards the rate limits. */
const stored = () => world.dump({ except: ['credentials', 'rate_windows'] });

const fill = (template: string, ids: Record<string, string>) =>
  template.replace(/(\w+)\/\{\w+\}/g, (_, kind) => {
    if (!ids[kind]) throw new Error(`Add one of ${kind} to furnish().`);
    return `${kind}/${ids[kind]}`;
  });

/** A body that would be taken, so that only access can be the reason for a refusal. */
function bodyFor({ method, template }, own?: Agent) {
  if (method !== 'POST') return undefined;
  if (template.endsWith('/events')) return { events: [say('hello')] };
  if (template.endsWith('/accept')) return { session_id: own?.id };
  if (template.endsWith('/{work}')) return { metadata: {} };
  if (template.endsWith('/pass')) return { to_user: null };
  if (template.endsWith('/revisions')) return { descriptor: { schema_version: 1 } };
  if (template.endsWith('/retention')) return { dry_run: true };
  if (template.endsWith('/remotes')) return { remote: 'git.example/a/b' };
  if (template.endsWith('/projects/{id}')) return { name: 'b' };
  if (template.endsWith('/batch')) return { writes: [] };
  if (template.endsWith('/resolve')) return { resolution: 'keep_current' };
  if (template.endsWith('/links')) return { kind: 'web', documents: [] };
  if (template.endsWith('share')) return { with_user: null };
  if (template.endsWith('/members')) return { member: own?.member.about.id };
  if (template.endsWith('/{member}')) return { role: 'viewer' };
  return /\/(memories|write)$/.test(template) ? { path: '/b.md', content: 'b' } : {};
}

async function statuses(chosen: typeof routes, caller: Caller, ids, own?: Agent) {
  expect(chosen.length).toBeGreaterThan(10);
  const answers = {};
  for (const route of chosen) {
    const { status, code, message } = await caller.request(
      route.method,
      fill(route.template, ids),
      bodyFor(route, own),
    );
    answers[route.name] = { status, code, message };
  }
  return answers;
}

const everyOne = (chosen: typeof routes, answer) => Object.fromEntries(chosen.map(({ name }) => [name, answer]));

describe('API keys', () => {
  it('are taken as a bearer token or in x-api-key, and only their hash is kept', async () => {
    const member = await world.newMember();
    const me = { member: { id: member.about.id, role: 'member' }, tenant: { slug: member.about.tenant } };

    expect(await member.get('/v1/me')).toMatchObject(me);
    expect(
      (await new Caller(world.url).request('GET', '/v1/me', undefined, { 'x-api-key': member.key })).body,
    ).toMatchObject(me);
    expect((await world.dump()) + world.logs.join('')).not.toContain(member.key.slice(4, -4));
  });

  it('stop working when revoked', async () => {
    const member = await world.newMember();
    await world.admin.revokeKey(member.about.tenant, member.about.keyId);

    expect((await member.request('GET', '/v1/me')).status).toBe(401);
  });

  it("do no more than their own role, whatever their member's", async () => {
    const admin = await world.newMember({ role: 'admin' });
    const { key } = await world.admin.createKey({
      tenant: admin.about.tenant,
      user: admin.about.email,
      role: 'viewer',
    });

    expect((await new Caller(world.url, key).get('/v1/me')).member).toMatchObject({
      id: admin.about.id,
      role: 'viewer',
    });
    expect((await admin.get('/v1/me')).member.role).toBe('admin');
  });

  it("cannot name another tenant's workspace", async () => {
    const [member, stranger] = [await world.newMember(), await world.newMember()];

    for (const header of ['anthropic-workspace-id', 'carryover-workspace']) {
      const status = async (id: string) =>
        (await member.request('GET', '/v1/sessions', undefined, { [header]: id })).status;
      expect([await status(member.about.workspaceId), await status(stranger.about.workspaceId)]).toEqual([200, 404]);
    }
  });
});

describe('every route', () => {
  it('needs a credential, but for these', () => {
    expect(
      table
        .filter(({ isPublic }) => isPublic)
        .map(({ name }) => name)
        .sort(),
    ).toEqual([
      'GET /',
      'GET /.well-known/oauth-authorization-server',
      'GET /.well-known/oauth-protected-resource',
      'GET /.well-known/oauth-protected-resource/mcp',
      'GET /assets/:name',
      'GET /auth/callback',
      'GET /auth/callback/:tenant',
      'GET /auth/link',
      'GET /auth/login',
      'GET /healthz',
      'GET /metrics',
      'GET /readyz',
      'GET /schemas/workspace-v1.json',
      'GET /tenant{/*view}',
      'GET /w/*view',
      'POST /auth/backchannel-logout',
      'POST /auth/backchannel-logout/:tenant',
      'POST /auth/device/start',
      'POST /auth/device/token',
      'POST /oauth/register',
      'POST /oauth/revoke',
      'POST /oauth/token',
    ]);
  });

  it('that the server describes is in the table that these tests come from', async () => {
    const { paths } = await new Caller(world.url).get('/openapi.json');
    const described = Object.entries(paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
    );

    expect(table.map(({ method, template }) => `${method} ${template}`)).toEqual(expect.arrayContaining(described));
  });

  it('names a permission, or the build and the start both fail', () => {
    @Controller('v1/forgotten')
    class Forgotten {
      @Get()
      list() {}
    }
    @Module({ imports: [ApiModule], controllers: [Forgotten] })
    class Grown {}

    expect(() => demandGuardedRoutes(Grown)).toThrow('Neither @Requires nor @Public is on GET /v1/forgotten.');
  });

  it("refuses an admin's key that lacks its scope", async () => {
    const admin = await world.newMember({ role: 'admin' });
    const ids = await furnish(admin);

    for (const scope of Scope.options) {
      const limited = new Caller(world.url, (await admin.post('/v1/keys', { scopes: [scope] })).key);
      const allowed = [...(await limited.get('/v1/me')).permissions, 'self', 'workspace.read'];
      const others = routes.filter(({ permission }) => !allowed.includes(permission));
      expect(await statuses(others, limited, ids)).toMatchObject(everyOne(others, { status: 403 }));
    }
  });

  it('about content gives an admin from outside the workspace a 404, and lists and finds nothing of it', async () => {
    const member = await world.newMember();
    const ids = await furnish(member);
    await member.post(`/v1/sessions/${ids.sessions}/share`, { with_user: null });
    ids.handoffs = (await member.post('/v1/handoffs', { summary: 'walrus' })).id;
    const outsider = await world.newMember({ role: 'admin', beside: member });
    await outsider.post('/v1/workspaces', { name: 'other' });
    await outsider.delete(`/v1/workspaces/default/members/${outsider.about.id}`);
    const own = await Agent.start(outsider);
    const content = served.filter(({ template }) =>
      /^\/v1\/(sessions|handoffs|projects|memor|search|agents|environments)/.test(template),
    );
    const withId = content.filter(({ template }) => template.includes('{'));

    expect(await statuses(withId, outsider, ids, own)).toMatchObject(everyOne(withId, { status: 404 }));
    for (const { template } of content.filter((route) => route.method === 'GET' && !withId.includes(route))) {
      const { text } = await outsider.request('GET', `${template}?q=walrus&scope=all`);
      for (const id of [ids.sessions, ids.handoffs, ids.memories, ids.memory_stores]) expect(text).not.toContain(id);
    }
    expect(JSON.stringify(own.attachment)).not.toContain('walrus');
  });

  it.each([undefined, 'cok_0000', 'sk-ant-made-up'])('answers the key %s with 401, and stores nothing', async (key) => {
    const ids = await furnish(await world.newMember());
    const before = await world.dump({ except: ['rate_windows'] });

    const answers = await statuses(routes, new Caller(world.url, key), ids);

    expect(answers).toMatchObject(everyOne(routes, { status: 401, code: 'auth_required' }));
    expect(await world.dump({ except: ['rate_windows'] })).toBe(before);
  });

  it('asks for a key before it looks at the body, and ignores the headers of a proxy', async () => {
    const headers = { 'x-carryover-issuer': 'https://proxy.example', 'x-carryover-subject': 'admin' };

    expect((await new Caller(world.url).request('POST', '/v1/handoffs', '{"broken', headers)).status).toBe(401);
  });

  it('that writes answers a viewer with 403, whatever the query string', async () => {
    const member = await world.newMember();
    const viewer = await world.newMember({ role: 'viewer', beside: member });
    const ids = await furnish(member);
    const writes = routes
      .filter(({ method, name }) => method !== 'GET' && !OPEN_TO_VIEWERS.includes(name))
      .map((route) => ({ ...route, template: `${route.template}?role=admin&beta=true` }));

    expect(await statuses(writes, viewer, ids)).toMatchObject(
      everyOne(writes, { status: 403, code: 'auth_forbidden' }),
    );
  });

  it("with an id gives another tenant's admin the same 404 as for an id that does not exist", async () => {
    const ids = await furnish(await world.newMember());
    const stranger = await world.newMember({ role: 'admin' });
    const own = await Agent.start(stranger);
    const missing = Object.fromEntries(Object.entries(ids).map(([kind, id]) => [kind, `${id.slice(0, -4)}zzzz`]));
    // A secret is set by a name of the caller's own choosing.
    const withId = served.filter(({ template, method }) => template.includes('{') && method !== 'PUT');
    const before = await stored();

    const answers = await statuses(withId, stranger, ids, own);

    expect(answers).toMatchObject(everyOne(withId, { status: 404, code: 'not_found' }));
    expect(answers).toEqual(await statuses(withId, stranger, missing, own));
    expect(await stored()).toBe(before);
  });

  it('about a session, its baton or an environment gives a colleague the same 404, and a NUL in an id is no worse', async () => {
    const owner = await world.newMember();
    const colleague = await world.newMember({ beside: owner });
    const [ids, own] = [await furnish(owner), await Agent.start(colleague)];
    const personal = served.filter(({ template }) => /^\/v1\/(sessions|handoffs|environments)\/\{/.test(template));
    const notFound = everyOne(personal, { status: 404, code: 'not_found' });

    const answers = await statuses(personal, colleague, ids, own);

    expect(answers).toMatchObject(notFound);
    expect(answers).toEqual(
      await statuses(
        personal,
        colleague,
        { sessions: 'sesn_x', handoffs: 'hndf_x', environments: 'env_x', work: 'work_x' },
        own,
      ),
    );
    expect(
      await statuses(
        personal,
        colleague,
        { sessions: 'a%00b', handoffs: '%00', environments: '%00', work: '%00' },
        own,
      ),
    ).toMatchObject(notFound);
  });

  it("refuses a runner's key and token unless it is open to runners, and then finds only what they are for", async () => {
    const member = await world.newMember({ role: 'admin' });
    const ids = await furnish(member);
    await Hosted.start(member);
    const key = new Caller(world.url, (await member.post('/v1/environments/default/keys')).key);
    const token = await HandRunner.take(member);
    const [open, closed] = [
      routes.filter((route) => route.forRunners),
      routes.filter((route) => !route.forRunners && route.template !== '/mcp'),
    ];

    for (const runner of [key, token]) {
      expect(await statuses(closed, runner, ids)).toMatchObject(everyOne(closed, { status: 403 }));
      expect((await runner.request('POST', '/mcp', {})).status).toBe(401);
    }
    expect(await statuses(open, token, ids)).toMatchObject(everyOne(open, { status: 404 }));
    expect(await statuses(open, key, ids)).toMatchObject(
      Object.fromEntries(open.map(({ name, template }) => [name, { status: template.includes('/work') ? 404 : 403 }])),
    );
  });

  it("that lists shows nothing of another tenant's", async () => {
    const ids = await furnish(await world.newMember());
    const stranger = await world.newMember({ role: 'admin' });

    for (const { template } of served.filter(
      ({ method, template }) => method === 'GET' && /^\/v1[^{]*$/.test(template),
    )) {
      const { status, text } = await stranger.request('GET', `${template}?q=walrus&scope=all`);
      expect([template, status]).toEqual([template, 200]);
      for (const id of Object.values(ids)) expect(text).not.toContain(id);
    }
  });
});

describe('every tool', () => {
  it('that a client is shown is in the table that these tests come from', async () => {
    const { tools } = await (await mcpOverHttp(await world.newMember())).client.listTools();

    expect(tools.map(({ name }) => name).sort()).toEqual(Object.keys(TOOLS).sort());
  });

  it('answers no credential with 401', async () => {
    for (const name of Object.keys(TOOLS)) {
      const call = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: {} } };
      expect([name, (await new Caller(world.url).request('POST', '/mcp', call)).status]).toEqual([name, 401]);
    }
  });

  it('refuses a key whose scopes are about something else', async () => {
    const member = await world.newMember();
    const ids = await furnish(member);
    const mcp = await mcpOverHttp(
      new Caller(world.url, (await member.post('/v1/keys', { scopes: ['member.read'] })).key),
    );

    for (const name of Object.keys(TOOLS).filter((tool) => tool !== 'list_projects')) {
      expect([name, (await mcp.attempt(name, inputFor(name, ids))).text]).toEqual([
        name,
        expect.stringMatching(/\[auth_forbidden\]$/),
      ]);
    }
  });

  const inputFor = (name: string, ids) => {
    const id = name.includes('handoff') ? ids.handoffs : name.includes('conflict') ? ids.conflicts : ids.memories;
    const all = {
      query: 'walrus',
      path: '/a.md',
      content: 'b',
      summary: 's',
      resolution: 'merge',
      version_id: name === 'diff_memory' ? ids.memory_versions : undefined,
      id: name === 'read_session' ? ids.sessions : id,
      turn: 1,
      project: ids.projects,
    };
    return Object.fromEntries(Object.entries(all).filter(([field]) => field in TOOLS[name].input.shape));
  };

  it('that writes refuses a viewer, and every other serves one', async () => {
    const member = await world.newMember();
    const ids = { ...(await furnish(member)), handoffs: (await member.post('/v1/handoffs', { summary: 's' })).id };
    await member.post(`/v1/sessions/${ids.sessions}/share`, { with_user: null });
    const mcp = await mcpOverHttp(await world.newMember({ role: 'viewer', beside: member }));

    for (const [name, { effect }] of Object.entries(TOOLS)) {
      const { failed, text } = await mcp.attempt(name, inputFor(name, ids));
      expect([name, failed && /\[\w+\]$/.exec(text)![0]]).toEqual([name, effect !== 'reads' && '[auth_forbidden]']);
    }
  });

  it("finds nothing by another tenant's ids", async () => {
    const ids = await furnish(await world.newMember());
    const own = await Agent.start(await world.newMember({ role: 'admin' }));
    const mcp = await mcpOverHttp(own.member, {
      ...checkout(),
      harness: 'claude-code',
      external_id: own.request.external_id,
    });

    for (const name of Object.keys(TOOLS).filter((tool) => tool !== 'list_projects')) {
      expect([name, (await mcp.attempt(name, inputFor(name, ids))).text]).toEqual([
        name,
        expect.stringMatching(/\[not_found\]$/),
      ]);
    }
    expect((await mcp.attempt('read_memory', { id: ids.memories })).failed).toBe(true);
    expect((await mcp.attempt('read_memory', { version_id: ids.memory_versions })).failed).toBe(true);
    expect((await mcp.attempt('list_memories', { session_id: ids.sessions })).failed).toBe(true);
  });
});
