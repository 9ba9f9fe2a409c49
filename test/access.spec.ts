// Who may do what. Most of these tests are generated from the routes and tools, so a new one cannot be forgotten.
import { beforeAll, describe, expect, it } from '@jest/globals';
import { TOOLS } from '#libs/contract';
import { Agent, checkout, say } from './support/agent.js';
import { Caller } from './support/caller.js';
import { mcpOverHttp } from './support/mcp.js';
import { useWorld, type Member } from './support/world.js';

const world = useWorld({ worker: false });

const PUBLIC = ['GET /healthz', 'GET /readyz'];
/** These only read, whatever their method. */
const READING_POSTS = ['POST /v1/projects/lookup', 'POST /mcp'];

let routes: { method: string; template: string; name: string }[];

beforeAll(async () => {
  const { paths } = await new Caller(world.url).get('/openapi.json');
  routes = Object.entries(paths)
    .flatMap(([template, methods]) =>
      Object.keys(methods).map((method) => ({ method: method.toUpperCase(), template })),
    )
    .map((route) => ({ ...route, name: `${route.method} ${route.template}` }))
    .filter(({ name }) => !PUBLIC.includes(name));
});

/** One of everything, by the path segment that its id follows. */
async function furnish(member: Member) {
  const agent = await Agent.working(member);
  const { project } = agent.attachment;
  const memory = await member.post(`/v1/memory_stores/${project.memory_store_id}/memories`, {
    path: '/a.md',
    content: 'walrus',
  });
  return {
    sessions: agent.id,
    handoffs: (await agent.baton()).id,
    projects: project.id,
    memory_stores: project.memory_store_id,
    memories: memory.id,
    memory_versions: memory.memory_version_id,
  };
}

const fill = (template: string, ids: Record<string, string>) =>
  template.replace(/(\w+)\/\{\w+\}/g, (_, kind) => {
    if (!ids[kind]) throw new Error(`Add one of ${kind} to furnish().`);
    return `${kind}/${ids[kind]}`;
  });

/** A body that would be taken, so that only access can be the reason for a refusal. */
function bodyFor({ method, template }, ownSessionId?: string) {
  if (method !== 'POST') return undefined;
  if (template.endsWith('/events')) return { events: [say('hello')] };
  if (template.endsWith('/accept')) return { session_id: ownSessionId };
  if (template.endsWith('/pass')) return { to_user: null };
  return /\/(memories|write)$/.test(template) ? { path: '/b.md', content: 'b' } : {};
}

async function statuses(chosen: typeof routes, caller: Caller, ids, ownSessionId?: string) {
  expect(chosen.length).toBeGreaterThan(10);
  const answers = {};
  for (const route of chosen) {
    const { status, code, message } = await caller.request(
      route.method,
      fill(route.template, ids),
      bodyFor(route, ownSessionId),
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
  it.each([undefined, 'cok_0000', 'sk-ant-made-up'])('answers the key %s with 401, and stores nothing', async (key) => {
    const ids = await furnish(await world.newMember());
    const before = await world.dump();

    const answers = await statuses(routes, new Caller(world.url, key), ids);

    expect(answers).toMatchObject(everyOne(routes, { status: 401, code: 'auth_required' }));
    expect(await world.dump()).toBe(before);
  });

  it('asks for a key before it looks at the body, and ignores the headers of a proxy', async () => {
    const headers = { 'x-forwarded-user': 'admin', 'x-forwarded-email': 'admin@team.example' };

    expect((await new Caller(world.url).request('POST', '/v1/handoffs', '{"broken', headers)).status).toBe(401);
  });

  it('that writes answers a viewer with 403, whatever the query string', async () => {
    const member = await world.newMember();
    const viewer = await world.newMember({ role: 'viewer', beside: member });
    const ids = await furnish(member);
    const writes = routes
      .filter(({ method, name }) => method !== 'GET' && !READING_POSTS.includes(name))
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
    const withId = routes.filter(({ template }) => template.includes('{'));
    const before = await world.dump();

    const answers = await statuses(withId, stranger, ids, own.id);

    expect(answers).toMatchObject(everyOne(withId, { status: 404, code: 'not_found' }));
    expect(answers).toEqual(await statuses(withId, stranger, missing, own.id));
    expect(await world.dump()).toBe(before);
  });

  it('about a session or its baton gives a colleague the same 404, and a NUL in an id is no worse', async () => {
    const owner = await world.newMember();
    const colleague = await world.newMember({ beside: owner });
    const [ids, own] = [await furnish(owner), await Agent.start(colleague)];
    const personal = routes.filter(({ template }) => /^\/v1\/(sessions|handoffs)\/\{/.test(template));
    const notFound = everyOne(personal, { status: 404, code: 'not_found' });

    const answers = await statuses(personal, colleague, ids, own.id);

    expect(answers).toMatchObject(notFound);
    expect(answers).toEqual(await statuses(personal, colleague, { sessions: 'sesn_x', handoffs: 'hndf_x' }, own.id));
    expect(await statuses(personal, colleague, { sessions: 'a%00b', handoffs: '%00' }, own.id)).toMatchObject(notFound);
  });

  it("that lists shows nothing of another tenant's", async () => {
    const ids = await furnish(await world.newMember());
    const stranger = await world.newMember({ role: 'admin' });

    for (const { template } of routes.filter(({ method, template }) => method === 'GET' && !template.includes('{'))) {
      const text = JSON.stringify(await stranger.get(`${template}?q=walrus&scope=all`));
      for (const id of Object.values(ids)) expect(text).not.toContain(id);
    }
  });
});

describe('every tool', () => {
  const inputFor = (name: string, ids) => {
    const id = name.includes('handoff') ? ids.handoffs : ids.memories;
    const all = { query: 'walrus', path: '/a.md', content: 'b', summary: 's', id, project: ids.projects };
    return Object.fromEntries(Object.entries(all).filter(([field]) => field in TOOLS[name].input.shape));
  };

  it('that writes refuses a viewer, and every other serves one', async () => {
    const member = await world.newMember();
    const ids = { ...(await furnish(member)), handoffs: (await member.post('/v1/handoffs', { summary: 's' })).id };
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

describe('an admin', () => {
  it("alone may list everyone's sessions, and may close but not read or change them", async () => {
    const member = await world.newMember();
    const admin = await world.newMember({ role: 'admin', beside: member });
    const agent = await Agent.working(member);

    expect((await member.request('GET', '/v1/sessions?scope=all')).code).toBe('auth_forbidden');
    expect(await admin.list('/v1/sessions')).toEqual([]);
    expect(await admin.list('/v1/sessions?scope=all')).toMatchObject([
      { id: agent.id, owner: { id: member.about.id } },
    ]);
    expect((await admin.request('GET', `${agent.path}/events`)).status).toBe(404);
    expect((await admin.request('DELETE', agent.path)).status).toBe(404);

    expect((await admin.post(`${agent.path}/close`)).state).toBe('closed');
    expect(await agent.baton()).toMatchObject({ state: 'open', to_user: member.about.id });
  });
});
