// `carryover import` and `sessions export`: the real command, on a real server.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import { flush, pauseCapture } from '#libs/client';
import { findRecorder } from '#libs/harnesses';
import { Agent, checkout, reply, say, tool } from './support/agent.js';
import { Laptop } from './support/laptop.js';
import { Machine } from './support/machine.js';
import { publish } from './support/team.js';
import { describeOnTerminal, KEYS, Terminal } from './support/terminal.js';
import {
  at,
  claudeRecords,
  jsonl,
  opensre,
  opensreRecords,
  penguin,
  penguinRecords,
  save,
} from './support/transcripts.js';
import { until } from './support/until.js';
import { type Member, useWorld } from './support/world.js';

const world = useWorld();
let member: Member;
let laptop: Laptop;

beforeEach(async () => {
  member = await world.newMember({ role: 'admin' });
  laptop = await Laptop.of(member);
});
afterEach(() => Machine.disposeAll());

const inHome = (path: string, content: Parameters<typeof save>[1]) => save(join(laptop.folder, path), content);
const claude = (id: string, contents: unknown[], cwd = laptop.repository) =>
  inHome(`.claude/projects/-shop/${id}.jsonl`, claudeRecords(id, cwd, contents));
const wire = () => JSON.stringify(laptop.network.requests);
const statuses = ({ sessions }) => Object.fromEntries(sessions.map((each) => [each.external_id, each.status]));
const sessions = () => member.list('/v1/sessions');

describe('importing transcripts', () => {
  it("finds this machine's, sends them only on a yes, and makes closed sessions with no pin and no handoff", async () => {
    const id = 'session-2025-03-04-18-30-00-0a1b2c3d';
    const trace = (day: string, shard: string, prompt: string) =>
      inHome(
        `.penguin/data/shop/agents/main/traces/${day}/${id}_${shard}.jsonl`,
        penguinRecords(id, '/srv/shop', [penguin.text('user', prompt)]),
      );
    trace('2025-03-04', '001', 'First shard');
    trace('2025-03-05', '002', 'Second shard');
    inHome('.opensre/sessions/o1.jsonl', opensreRecords('o1', '', [opensre.message('user', 'Why is db-01 slow?')]));
    inHome('.opensre/sessions/blank.jsonl', opensreRecords('blank', '', []));
    claude('c1', ['Fix the cart. export PAY_TOKEN=made-up-value-123', 'Done.']);
    laptop.env.TZ = 'Asia/Tokyo';

    const unasked = await laptop.run('import');
    expect(unasked).toMatchObject({ code: 1, stderr: expect.stringContaining('add --yes') });
    expect(unasked.stdout).toMatch(/^penguin +1 .* \/srv\/shop$/m);
    expect(statuses(await laptop.json('import', '--dry-run'))).toMatchObject({ c1: 'found' });
    expect(new Set(laptop.network.requests.map(({ path }) => path))).toEqual(new Set(['/v1/capture_rules']));

    const outcome = await laptop.json('import', '--yes');
    expect(statuses(outcome)).toEqual({ c1: 'imported', o1: 'imported', [id]: 'imported', blank: 'empty' });
    expect(await sessions()).toHaveLength(3);
    expect(await laptop.session({ id })).toMatchObject({
      harness: 'penguin',
      model: { provider: 'acme', id: 'acme-large' },
      cwd: '/srv/shop',
      created_at: '2025-03-04T09:30:00.000Z',
      title: 'First shard',
    });
    expect(await laptop.conversation({ id })).toEqual(['First shard', 'Second shard']);
    const session = await laptop.session({ id: 'c1' });
    expect(session).toMatchObject({
      state: 'closed',
      branch: 'fix-cart',
      created_at: at(0),
      closed_at: at(1),
      workspace_revision_id: null,
      warnings: [{ code: 'no_workspace_revision' }],
    });
    expect((await member.get(`/v1/projects/${session.project_id}`)).remote).toBe('git.example/acme/shop');
    expect(await member.list('/v1/handoffs')).toEqual([]);
    expect(wire()).not.toContain('made-up-value');
    expect((await laptop.run('sessions', 'show', session.id)).stdout).toContain(
      'claude-code c1, with anthropic/claude-test,',
    );
  });

  it('reports skipped lines and files by name, and imports the rest', async () => {
    const [prompt, answer] = claudeRecords('c1', laptop.repository, ['Fix it', 'Done.']);
    const paths = [
      inHome('torn.jsonl', [prompt, '{"type":"respo', answer]),
      inHome('package.json', '{\n"name": "shop"\n}'),
    ];
    const { code, stdout, stderr } = await laptop.run('import', ...paths);
    expect(stdout).toContain(`Skipped line 2 of ${paths[0]}`);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/package\.json: It is no transcript of claude-code/)]);
    expect(await laptop.conversation({ id: 'c1' })).toEqual(['Fix it', 'Done.']);
  });

  it('goes on where it was interrupted, sends nothing twice, and takes up what the file gains', async () => {
    const texts = Array.from({ length: 1002 }, (_, index) => `Message ${index}`);
    const path = claude('c1', texts);
    const batches = () => laptop.network.requests.filter((request) => request.path.endsWith('/events'));
    laptop.network.fate = () => (batches().length === 2 ? 'hang' : 'pass');
    const running = laptop.start('import', path);
    await until('the second batch is under way', () => batches().length === 2);
    expect(await running.stop('SIGINT')).toMatchObject({ code: 130, stderr: expect.stringContaining('same command') });

    laptop.network.fate = () => (batches().length === 3 ? 'lose' : 'pass');
    expect((await laptop.json('import', path)).sessions).toMatchObject([{ events: 1002, new_events: 502 }]);
    expect(statuses(await laptop.json('import', path))).toEqual({ c1: 'unchanged' });
    expect(batches().map(({ body }) => JSON.parse(body).events.length)).toEqual([500, 500, 500, 500, 2]);

    fs.appendFileSync(path, jsonl(claudeRecords('c1', laptop.repository, ['More'])));
    expect((await laptop.json('import', path)).sessions).toMatchObject([{ new_events: 1 }]);
    expect(await laptop.conversation({ id: 'c1' })).toEqual([...texts, 'More']);
  });

  it('flushes first, then fills the gaps of a live capture and leaves its handoff alone', async () => {
    const actor = laptop.actor();
    laptop.network.fate = () => 'cut';
    await actor.prompt('Fix the cart');
    await actor.fire('Stop', { last_assistant_message: 'Fixed.' });
    await actor.end();
    await laptop.settled();
    // The reply reaches the transcript late, and then the session goes on with no hooks.
    actor.write('assistant', 'Fixed.');
    actor.write('user', 'And the tax');
    await laptop.network.up();

    expect((await laptop.json('import', actor.transcript)).sessions).toMatchObject([{ events: 3, new_events: 1 }]);
    expect(await laptop.conversation(actor)).toEqual(['Fix the cart', 'Fixed.', 'And the tax']);
    expect(await sessions()).toMatchObject([{ state: 'closed', prompt_count: 2, warnings: [] }]);
    const handoffs = await member.list('/v1/handoffs');
    expect(handoffs).toMatchObject([{ summary: expect.stringContaining('Fix the cart') }]);
    expect(handoffs[0].summary).not.toContain('tax');
    expect(await flush(laptop.spool, findRecorder)).toMatchObject({ sent: 0 });
  });

  it('sends a parent before its fork, which takes its title', async () => {
    const forked = opensre.custom('carryover_event', {
      event: { type: 'carryover.forked', parent_external_id: 'parent' },
    });
    inHome('old/a.jsonl', opensreRecords('fork', '/shop', [forked, opensre.message('user', 'go on')]));
    inHome('old/b.jsonl', opensreRecords('parent', '/shop', [opensre.message('user', 'Round the totals')]));
    await laptop.json('import', 'old');
    expect(await laptop.session({ id: 'fork' })).toMatchObject({
      title: 'Round the totals',
      forked_from: { session_id: (await laptop.session({ id: 'parent' })).id },
    });
  });

  it('does not bring back a deleted session', async () => {
    const path = claude('c1', ['tombstone-marker', 'Done.']);
    const [{ id }] = (await laptop.json('import', path)).sessions;
    await member.delete(`/v1/sessions/${id}`);
    fs.rmSync(join(laptop.home, 'imports'), { recursive: true });
    expect((await laptop.json('import', '--yes')).sessions).toMatchObject([
      { status: 'left_out', reason: expect.stringContaining('deleted') },
    ]);
    expect(await world.dump()).not.toContain('tombstone-marker');
    expect((await member.request('DELETE', `/v1/sessions/${id}`)).status).toBe(404);
  });

  it('keeps to the capture rules, also where a folder has gone, and to rules that are eased', async () => {
    await publish(member, { capture: { exclude: ['git.example/acme/*'], tool_output: false } });
    const result = [{ type: 'tool_result', tool_use_id: 't1', content: 'canary output' }];
    claude('excluded', ['canary']);
    claude('gone', ['canary'], '/gone/canary');
    claude('allowed', ['List', [{ type: 'tool_use', id: 't1', name: 'Bash', input: {} }], result], laptop.folder);
    expect(statuses(await laptop.json('import', '--yes'))).toEqual({
      excluded: 'left_out',
      gone: 'left_out',
      allowed: 'imported',
    });
    expect(wire()).not.toMatch(/canary|acme/);

    await publish(member, { capture: { exclude: ['git.example/other/*'] } });
    expect(statuses(await laptop.json('import', '--yes', '--cwd', 'shop'))).toMatchObject({
      excluded: 'imported',
      gone: 'imported',
    });
    expect((await laptop.session({ id: 'gone' })).project_id).toBe(
      (await laptop.session({ id: 'excluded' })).project_id,
    );
  });

  it('leaves out what was said in a pause, and the rest of that turn', async () => {
    const pauses = [{ from: Date.parse(at(2)), until: Date.parse(at(3)) }];
    save(join(laptop.home, 'pauses.json'), JSON.stringify({ version: 1, pauses }));
    claude('c1', ['Before', 'Done.', 'canary', 'canary answered', 'After']);
    const { from } = pauseCapture(laptop.spool);
    inHome(
      '.claude/projects/-shop/canary.jsonl',
      claudeRecords('canary', '/shop', ['Now'], { timestamp: new Date(from).toISOString() }),
    );
    expect(statuses(await laptop.json('import', '--yes'))).toEqual({ c1: 'imported', canary: 'left_out' });
    expect(await laptop.conversation({ id: 'c1' })).toEqual(['Before', 'Done.', 'After']);
    expect(wire()).not.toContain('canary');
  });

  it('leaves out all of a transcript that has no times, if a pause fell in its life', async () => {
    const path = inHome('cursor.jsonl', [{ role: 'user', message: { content: [{ type: 'text', text: 'canary' }] } }]);
    const now = Date.now();
    fs.utimesSync(path, new Date(now + 60_000), new Date(now + 60_000));
    save(
      join(laptop.home, 'pauses.json'),
      JSON.stringify({ version: 1, pauses: [{ from: now + 10_000, until: now + 20_000 }] }),
    );
    expect(statuses(await laptop.json('import', path))).toEqual({ cursor: 'left_out' });
  });
});

describeOnTerminal('importing at a terminal', () => {
  it('asks, and takes Ctrl-C for a no', async () => {
    claude('c1', ['Fix it']);
    const answer = async (keys: string) => {
      const terminal = new Terminal(laptop, ['import']);
      await terminal.see(/Send 1 session to \S+ \[y\/N\]/);
      terminal.press(keys);
      return [(await terminal.ended).code, (await sessions()).length];
    };
    expect([await answer(KEYS.ctrlC), await answer(`y${KEYS.enter}`)]).toEqual([
      [130, 0],
      [0, 1],
    ]);
  });
});

describe('history at the API', () => {
  const attach = (more = {}) =>
    member.post('/v1/sessions/attach', {
      harness: 'penguin',
      external_id: 'p1',
      ...checkout(),
      imported: true,
      ...more,
    });

  it("makes one session of racing imports, with the first one's values", async () => {
    const gate = await world.hold('LOCK TABLE sessions IN SHARE MODE');
    const racer = (n: number) => () => attach({ at: at(n), cwd: `/home/dev/shop/${n}`, model: { id: `m${n}` } });
    const [first, second] = await gate.race(racer(1), racer(2));
    expect(first.session).toMatchObject({ created_at: at(1), cwd: '/home/dev/shop/1', model: { id: 'm1' } });
    expect(second.session).toEqual(first.session);
    expect(await sessions()).toHaveLength(1);
  });

  it('claims no handoff and leaves none', async () => {
    const baton = await (await Agent.finished(member)).baton();
    const { session, handoff, briefing } = await attach();
    await member.post(`/v1/sessions/${session.id}/events`, {
      imported: true,
      events: [say('Old'), reply('Done.'), { type: 'carryover.turn_ended' }],
    });
    expect([handoff, briefing]).toEqual([null, '']);
    expect(await member.list('/v1/handoffs')).toEqual([baton]);
    expect(await member.get(`/v1/sessions/${session.id}`)).toMatchObject({
      state: 'closed',
      warnings: [{ code: 'no_workspace_revision' }],
    });
  });

  it('does not take a filled gap for the latest word of the next baton', async () => {
    const agent = await Agent.start(member, { at: at(10) });
    await agent.send(say('Fix the cart'), reply('The newest reply.'));
    await member.post(`${agent.path}/events`, {
      imported: true,
      events: [reply('A stale reply.', { processed_at: at(1) })],
    });
    await agent.send({ type: 'carryover.turn_ended' });
    expect((await agent.baton()).summary).toContain('The newest reply.');
  });
});

describe('exporting a session', () => {
  const MARKUP = '```\n# Not a heading <script>\n````';

  async function recorded() {
    const agent = await Agent.start(member, {
      harness: 'codex',
      external_id: 'x1',
      model: { provider: 'acme', id: 'm1' },
    });
    const facts = [{ service: 'api', pod: 'p1' }, { service: 'db' }].map((context) => ({
      type: 'carryover.context_changed',
      context,
    }));
    const thought = { type: 'agent.thinking', content: 'Hm.' };
    await agent.send(
      say(MARKUP),
      thought,
      tool('Ba`sh', { command: 'make' }, 'Failed.', true),
      facts,
      reply('Mine.', { subagent_id: 'a1' }),
      reply('Done.'),
    );
    await agent.close();
    await member.post(agent.path, { title: '<b>Cart</b>' });
    return agent;
  }

  it('writes version 2, which comes back the same elsewhere and adds nothing here', async () => {
    const agent = await recorded();
    const { stdout } = await laptop.run('sessions', 'export', agent.id);
    const [header, ...entries] = stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(header).toMatchObject({
      type: 'session',
      version: 2,
      id: 'x1',
      cwd: '/home/dev/shop',
      created_at: expect.any(String),
    });
    const branch = entries.filter(({ sidecar }) => !sidecar);
    expect(branch.map(({ parent_id: parent }) => parent)).toEqual([null, ...branch.slice(0, -1).map(({ id }) => id)]);
    expect([branch[0], branch[1], branch.at(-1)]).toMatchObject([
      opensre.stub(MARKUP),
      opensre.message('user', MARKUP),
      { type: 'leaf' },
    ]);

    const path = inHome('export.jsonl', stdout);
    expect(statuses(await laptop.json('import', path))).toEqual({ x1: 'unchanged' });
    const stranger = await world.newMember();
    laptop.signInAs(stranger);
    await laptop.json('import', path);
    const gist = async (owner: Member) => {
      const {
        title,
        harness,
        model,
        branch: gitBranch,
        created_at: createdAt,
        project_id: project,
      } = await laptop.session({ id: 'x1' }, owner);
      const events = (await laptop.events({ id: 'x1' }, owner)).filter(({ type }) => !type.includes('session'));
      const { remote } = await owner.get(`/v1/projects/${project}`);
      const kept = events.map(({ id: _id, key: _key, received_at: _received, tool_use_id: call, ...rest }) => ({
        ...rest,
        call: events.findIndex(({ id }) => id === call),
      }));
      return { title, harness, model, gitBranch, createdAt, remote, kept };
    };
    expect(await gist(stranger)).toEqual(await gist(member));
  });

  it('writes Markdown in which text stays text', async () => {
    await laptop.json('sessions', 'export', (await recorded()).id, '--output', 'cart.md');
    const markdown = fs.readFileSync(join(laptop.folder, 'cart.md'), 'utf8');
    const fence = '`'.repeat(5);
    expect(markdown).toMatch(/^# `<b>Cart<\/b>`\n/);
    expect(markdown).toContain(`\n\n${fence}text\n${MARKUP}\n${fence}\n`);
    expect(markdown).toContain('**Tool call: `` Ba`sh ``**');
    expect(markdown).toContain('**Tool error**\n\n```text\nFailed.\n```');
  });
});
