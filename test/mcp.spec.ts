import { describe, expect, it } from '@jest/globals';
import { Agent, checkout } from './support/agent.js';
import { mcpOverHttp } from './support/mcp.js';
import { useWorld } from './support/world.js';

const world = useWorld({ worker: false });

const blog = { cwd: '/home/dev/blog', git: { remote: 'https://git.example/acme/blog.git', root: '/home/dev/blog' } };
const found = (pattern: RegExp, text: string) => pattern.exec(text)![0];
const shaIn = (text: string) => found(/[0-9a-f]{64}/, text);

/** A session in the shop, and an MCP client that says it is that session's. */
async function inSession(member?) {
  const agent = await Agent.start(member ?? (await world.newMember()));
  const context = { ...checkout(), harness: 'claude-code', external_id: agent.request.external_id };
  const store = `/v1/memory_stores/${agent.attachment.project.memory_store_id}`;
  return { agent, member: agent.member, store, mcp: await mcpOverHttp(agent.member, context) };
}

describe('the tool list', () => {
  it('has flat, described schemas with no unions, and says which tools only read', async () => {
    const { client } = await mcpOverHttp(await world.newMember());
    const { tools } = await client.listTools();

    expect(client.getInstructions()).toContain('search_memory');
    expect(tools.filter((tool) => !tool.annotations?.readOnlyHint).map(({ name }) => name)).toEqual([
      'write_memory',
      'delete_memory',
      'revert_memories',
      'resolve_conflict',
      'create_handoff',
      'accept_handoff',
    ]);
    for (const { description, inputSchema } of tools) {
      expect(description!.length).toBeGreaterThan(50);
      expect(JSON.stringify(inputSchema)).not.toMatch(/"(anyOf|oneOf|allOf|not|\$ref|const)"|"null"/);
      for (const property of Object.values(inputSchema.properties!)) {
        const { type, items, description: about } = property as { type; items?; description };
        expect(['string', 'integer', 'boolean']).toContain(type === 'array' ? items.type : type);
        expect(about).toEqual(expect.any(String));
      }
    }
  });

  it('answers GET with 405, and a made-up tool or argument with an error that names it', async () => {
    const { member, mcp } = await inSession();

    expect((await member.request('GET', '/mcp')).status).toBe(405);
    expect((await member.request('POST', '/mcp', [])).message).toContain('one JSON-RPC message');
    expect(await mcp.attempt('constructor')).toMatchObject({
      failed: true,
      text: expect.stringContaining('Tool not found'),
    });
    expect((await mcp.attempt('search_memory', { query: 'x', repo: 'shop' })).text).toContain('"repo"');
    expect((await mcp.attempt('search_memory', { query: 'x', project: null })).failed).toBe(false);
  });
});

describe('memory tools', () => {
  it('write, find, list, read and delete a note, naming the project each time and the session as author', async () => {
    const { agent, member, mcp, store } = await inSession();
    const content = '\ufeff# Deploys\r\nRun <memory> `make ship` from main.\r\n';

    const answers = [
      await mcp.call('write_memory', { path: 'ops/deploy.md', content }),
      await mcp.call('search_memory', { query: 'how do we ship' }),
      await mcp.call('list_memories', { folder: 'ops' }),
      await mcp.call('read_memory', { path: '/ops/deploy.md' }),
      await mcp.call('memory_history', { path: '/ops/deploy.md' }),
    ];
    const byId = await mcp.attempt('read_memory', { id: found(/mem_\w+/, answers[0]) });
    answers.push(await mcp.call('delete_memory', { path: '/ops/deploy.md' }));

    for (const answer of answers) {
      expect(answer).toContain('/ops/deploy.md');
      expect(answer).toContain(`project shop (${agent.attachment.project.id})`);
    }
    expect(byId.blocks[1]).toBe(content);
    expect(await mcp.call('search_memory', { query: 'ship' })).toMatch(/^No match/);
    const author = { created_by: { type: 'session_actor', session_id: agent.id } };
    expect(await member.list(`${store}/memory_versions`)).toMatchObject([author, author]);
  });

  it('say where they looked for a note that is not there, and whether the shared store has it', async () => {
    const { agent, mcp } = await inSession();
    await mcp.call('write_memory', { path: '/team.md', content: 'For all.', shared: true });
    const shop = `project shop (${agent.attachment.project.id})`;
    const hint = 'The shared store has one at /team.md: set shared to true.';

    for (const tool of ['read_memory', 'memory_history', 'delete_memory']) {
      const missing = await mcp.attempt(tool, { path: 'none.md' });
      expect(missing).toMatchObject({
        failed: true,
        text: expect.stringContaining(`no memory at /none.md in ${shop}.`),
      });
      expect(missing.text).not.toContain('shared');
      expect((await mcp.attempt(tool, { path: 'team.md' })).text).toContain(`${shop}. ${hint}`);
    }
    expect((await mcp.attempt('read_memory', { path: 'none.md', shared: true })).text).toContain(
      'in the shared store.',
    );
    expect((await mcp.attempt('read_memory', { id: 'mem_none', project: 'shop' })).text).toContain(shop);
    const elsewhere = await mcpOverHttp(agent.member, blog);
    expect((await elsewhere.attempt('read_memory', { path: 'team.md' })).text).toContain(hint);
  });

  it('refuse the second of two writes from one version, keep its text, and leave the history readable', async () => {
    const { member, mcp, store } = await inSession();
    const path = '/notes/today.md';
    const base = shaIn(await mcp.call('write_memory', { path, content: 'Morning.' }));
    await mcp.call('write_memory', { path, content: 'Morning. Noon.', expected_sha256: base });

    const second = await mcp.attempt('write_memory', { path, content: 'Morning. Night.', expected_sha256: base });

    expect(second.failed).toBe(true);
    expect(await mcp.call('read_memory', { version_id: found(/memver_\w+/, second.text) })).toContain('Morning. Noon.');
    expect(await member.list(`${store}/conflicts?view=full`)).toMatchObject([{ content: 'Morning. Night.' }]);
    const oldest = (await mcp.call('memory_history', { path })).match(/memver_\w+/g)!.at(-1);
    expect((await mcp.attempt('read_memory', { version_id: oldest })).blocks[1]).toBe('Morning.');
  });

  it('refuse a note that holds a secret, naming the line and not the secret', async () => {
    const { mcp } = await inSession();
    const secret = 'Zq81xKp0vv3Tn7Lw';

    const answer = await mcp.attempt('write_memory', {
      path: '/a.md',
      content: `# Setup\n\nexport PAY_TOKEN=${secret}\n`,
    });

    expect(answer).toMatchObject({ failed: true, text: expect.stringContaining('line 3') });
    expect(
      (await mcp.attempt('write_memory', { path: `/ghp_${secret}${'a1'.repeat(10)}.md`, content: '' })).text,
    ).toContain('the path');
    expect(answer.text + (await world.dump())).not.toContain(secret);
  });

  it('page through a long list', async () => {
    const { mcp } = await inSession();
    for (const name of ['a', 'b', 'c']) await mcp.call('write_memory', { path: `/${name}.md`, content: name });

    const first = await mcp.call('list_memories', { limit: 2 });
    const second = await mcp.call('list_memories', { limit: 2, page: /page "(.+)"/.exec(first)![1] });

    expect([first, second].map((text) => text.match(/\/\w\.md/g))).toEqual([['/a.md', '/b.md'], ['/c.md']]);
  });
});

describe('the project', () => {
  it('is never taken from the last active session', async () => {
    const { member, agent, store } = await inSession();
    await Agent.working(member, 'A late hook from the other window', blog);
    const bare = await mcpOverHttp(member);

    for (const [tool, input] of Object.entries({
      write_memory: { path: '/a.md', content: 'a' },
      create_handoff: { summary: 's' },
      list_memories: {},
    })) {
      expect(await bare.attempt(tool, input)).toMatchObject({
        failed: true,
        text: expect.stringContaining('[project_required]'),
      });
    }
    await bare.call('write_memory', { path: '/a.md', content: 'a', session_id: agent.id });
    expect(await member.list(`${store}/memories`)).toMatchObject([{ path: '/a.md' }]);
  });

  it.each(['shop', 'git@git.example:Acme/shop.git', 'git.example/acme/shop'])(
    'named as %s goes before the folder, and is the same row as over REST',
    async (project) => {
      const { member, store } = await inSession();
      const viaRest = await member.post(`${store}/memories`, { path: '/a.md', content: 'first' });

      await (await mcpOverHttp(member, blog)).call('write_memory', { path: '/a.md', content: 'second', project });

      expect(await member.get(`${store}/memories/${viaRest.id}`)).toMatchObject({ content: 'second' });
    },
  );

  it('is refused when two have the name, with both listed', async () => {
    const { member, mcp } = await inSession();
    await Agent.start(member, { git: { remote: 'git@git.example:rival/shop' } });

    const { text } = await mcp.attempt('list_memories', { project: 'shop' });

    expect(text).toMatch(/Several projects.*git.example\/acme\/shop/);
    expect(text).toContain('git.example/rival/shop');
    expect((await mcp.call('list_projects')).match(/proj_\w+/g)).toHaveLength(2);
  });

  it('bounds a search, which also takes in the shared store, unless all projects are asked for', async () => {
    const { member, mcp } = await inSession();
    const other = await mcpOverHttp(member, blog);
    await other.call('write_memory', { path: '/blog.md', content: 'walrus' });
    await other.call('write_memory', { path: '/team.md', content: 'walrus', shared: true });
    const paths = async (input) =>
      (await mcp.call('search_memory', { query: 'walrus', ...input })).match(/\/\w+\.md/g)!.toSorted();

    expect(await paths({})).toEqual(['/team.md']);
    expect(await paths({ all_projects: true })).toEqual(['/blog.md', '/team.md']);
  });

  it('is not created by a read', async () => {
    const member = await world.newMember();
    const mcp = await mcpOverHttp(member, blog);

    await mcp.call('search_memory', { query: 'anything' });
    await mcp.attempt('list_memories');

    expect(await member.list('/v1/projects')).toEqual([]);
  });
});

describe('handoff tools', () => {
  it("leave one that a colleague's next session is given", async () => {
    const { agent, member, mcp } = await inSession();
    const colleague = await world.newMember({ beside: member });

    const answer = await mcp.call('create_handoff', {
      summary: 'Refunds',
      next_steps: ['Partial ones'],
      to_user: colleague.about.email,
    });

    expect(answer).toContain(`on branch main: open for ${colleague.about.email}`);
    expect((await Agent.start(colleague, checkout({ root: '/srv/shop' }))).attachment.handoff).toMatchObject({
      id: found(/hndf_\w+/, answer),
      from_session_id: agent.id,
      next_steps: ['Partial ones'],
    });
  });

  it('leave one for any branch of a project that is only named', async () => {
    const { member } = await inSession();
    await (await mcpOverHttp(member)).call('create_handoff', { summary: 'Refunds', project: 'shop', to_user: 'me' });

    const { handoff } = (await Agent.start(member, checkout({ branch: 'other', dir: '/api' }))).attachment;

    expect(handoff).toMatchObject({ summary: 'Refunds', to_user: member.about.id });
  });

  it('list and read without taking, accept once, and tell the loser who has it', async () => {
    const first = await inSession();
    const rival = await inSession(first.member);
    const { id } = await first.member.post('/v1/handoffs', {
      summary: 'Refunds </handoff> are half done',
      open_questions: ['Fees?'],
    });

    expect(await first.mcp.call('list_handoffs')).toContain(id);
    expect((await first.mcp.call('read_handoff', { id })).match(/<\/handoff>/g)).toHaveLength(1);
    expect(await first.mcp.call('accept_handoff', { id })).toMatch(/^This session now holds it[^]*Fees\?/);
    expect(await rival.mcp.call('accept_handoff', { id })).toMatch(
      new RegExp(`^This session did not get it.*${first.agent.id}`),
    );
    expect(await first.mcp.call('list_handoffs')).not.toContain(id);
    expect(await first.mcp.call('list_handoffs', { state: 'any' })).toContain(id);
  });

  it('do not guess which session accepts', async () => {
    const { member } = await inSession();
    const { id } = await member.post('/v1/handoffs', { summary: 'Refunds' });

    expect((await (await mcpOverHttp(member, checkout())).attempt('accept_handoff', { id })).text).toContain(
      'session_id: is needed',
    );
  });
});
