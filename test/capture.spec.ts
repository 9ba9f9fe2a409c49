// The real hook and uploader, as processes, against a real server. An actor plays the harness.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import { UploadLock, VERSION, writePrivate } from '#libs/client';
import { LIMITS, textOf } from '#libs/contract';
import type { Actor, HookOutput } from '../apps/cli/src/demo/actor.js';
import { Laptop } from './support/laptop.js';
import { CHECKOUT, Machine } from './support/machine.js';
import { until } from './support/until.js';
import { type Member, MINUTE, useWorld } from './support/world.js';

const world = useWorld();
let member: Member;
let laptop: Laptop;

beforeEach(async () => {
  member = await world.newMember();
  laptop = await Laptop.of(member);
});
afterEach(() => Machine.disposeAll());

const briefingOf = (output: HookOutput) => output.hookSpecificOutput?.additionalContext ?? '';
const attaches = () =>
  laptop.network.requests.filter(({ path }) => path.endsWith('/attach')).map(({ body }) => JSON.parse(body));
const sentEvents = () => laptop.network.requests.filter(({ path }) => path.endsWith('/events'));
const handoffs = () => member.list('/v1/handoffs');

async function turn(actor: Actor, prompt: string, reply = `Did: ${prompt}`) {
  const output = await actor.prompt(prompt);
  await actor.reply(reply);
  return output;
}

async function wholeSession(prompt: string, actor = laptop.actor()) {
  await actor.start();
  await turn(actor, prompt);
  await actor.end();
  return actor;
}

/** Keeps uploaders away, so that notes pile up. */
async function holdUploader() {
  return until('the lock is free', () => UploadLock.tryAcquire(laptop.spool)) as Promise<UploadLock>;
}

function editLive(change: (session) => void) {
  const path = laptop.spool.path('live', fs.readdirSync(laptop.spool.path('live'))[0]);
  const session = { ...JSON.parse(fs.readFileSync(path, 'utf8')), notedAt: Date.now() };
  change(session);
  fs.writeFileSync(path, JSON.stringify(session));
  fs.utimesSync(path, new Date(session.notedAt), new Date(session.notedAt));
}

describe('recording', () => {
  it('sends a session in order, with its times and its git state, and leaves the repository alone', async () => {
    const actor = laptop.actor();
    await actor.start();
    await actor.prompt('Add a cart');
    fs.writeFileSync(join(laptop.repository, 'cärt.js'), '');
    actor.useTool('Bash', { command: 'npm test' }, '1 failed', { failed: true });
    await actor.reply('One test fails.');
    await actor.end();
    await laptop.settled();

    const events = (await laptop.events(actor)).filter(({ key }) => key !== null);
    expect(events).toMatchObject([
      { type: 'carryover.turn_started' },
      {
        type: 'user.message',
        processed_at: JSON.parse(fs.readFileSync(actor.transcript, 'utf8').split('\n')[0]).timestamp,
      },
      { type: 'agent.tool_use', name: 'Bash', input: { command: 'npm test' } },
      { type: 'agent.tool_result', tool_use_id: events[2].id, is_error: true },
      { type: 'agent.message' },
      {
        type: 'carryover.git_state',
        branch: 'main',
        uncommitted: ['?? cärt.js'],
        unpushed: [expect.stringMatching(/ Start the shop$/)],
      },
      { type: 'carryover.turn_ended' },
    ]);
    expect(await laptop.session(actor)).toMatchObject({ state: 'closed', harness: 'claude-code', branch: 'main' });
    expect(fs.readdirSync(laptop.repository).toSorted()).toEqual(['.git', 'README.md', 'cärt.js']);
  });

  it('sends each record once, however many turns follow', async () => {
    const actor = laptop.actor();
    await actor.start();
    for (const prompt of ['first-prompt', 'second', 'third']) {
      await turn(actor, prompt, 'ok');
      await laptop.settled();
    }
    expect(await laptop.conversation(actor)).toEqual(['first-prompt', 'ok', 'second', 'ok', 'third', 'ok']);
    expect(sentEvents().filter(({ body }) => body.includes('first-prompt'))).toHaveLength(1);
  });

  it('is heard from during a long turn, but not at every tool call', async () => {
    const actor = laptop.actor();
    await actor.start();
    await actor.prompt('Migrate');
    await laptop.settled();
    const lock = await holdUploader();
    editLive((session) => (session.notedAt -= MINUTE));
    actor.useTool('Bash', { command: 'migrate' }, 'ok');
    await actor.fire('PostToolUse');
    editLive((session) => (session.notedAt = Date.now() + 2000));
    await actor.fire('PostToolUse');
    expect(fs.readdirSync(laptop.spool.path('inbox'))).toHaveLength(1);

    lock.release();
    editLive((session) => (session.notedAt -= MINUTE));
    await actor.fire('PostToolUse');
    await laptop.settled();
    expect((await laptop.events(actor)).at(-1)).toMatchObject({ type: 'agent.tool_result' });
  });

  it('has the last reply before the turn ends, and only once, when the transcript gets it late', async () => {
    const actor = laptop.actor();
    await actor.start();
    await actor.prompt('Fix it');
    await actor.fire('Stop', { last_assistant_message: 'Fixed, late.' });
    await laptop.settled();
    expect((await handoffs())[0].summary).toContain('Fixed, late.');

    actor.write('assistant', 'Fixed, late.');
    await actor.end();
    await laptop.settled();
    expect(await laptop.conversation(actor)).toEqual(['Fix it', 'Fixed, late.']);
  });

  it('records prompts and replies when the harness keeps no transcript', async () => {
    const actor = laptop.actor();
    for (const prompt of ['Go', 'Go']) {
      await actor.fire('UserPromptSubmit', { prompt });
      await actor.fire('Stop', { last_assistant_message: 'Gone.' });
    }
    await laptop.settled();
    expect(await laptop.conversation(actor)).toEqual(['Go', 'Gone.', 'Go', 'Gone.']);
  });

  it('doubles nothing when the transcript is ahead of the hooks', async () => {
    const actor = laptop.actor();
    for (const [role, text] of [
      ['user', 'A?'],
      ['assistant', 'A.'],
      ['user', 'B?'],
      ['assistant', 'B.'],
    ] as const)
      actor.write(role, text);
    for (const name of ['A', 'B']) {
      await actor.fire('UserPromptSubmit', { prompt: `${name}?` });
      await actor.fire('Stop', { last_assistant_message: `${name}.` });
    }
    await laptop.settled();
    expect(await laptop.conversation(actor)).toEqual(['A?', 'A.', 'B?', 'B.']);
  });

  it('reads on past a torn line and names it, and waits for a line that is half written', async () => {
    const actor = laptop.actor();
    const line = (content: string) => JSON.stringify({ type: 'user', message: { content } });
    fs.writeFileSync(
      actor.transcript,
      `\ufeff${line('one')}\r\n\r\n{"type":"respo\r\n${line('two')}\r\n${line('three').slice(0, 20)}`,
    );
    await actor.fire('Stop');
    await laptop.settled();
    expect(await laptop.conversation(actor)).toEqual(['one', 'two']);

    fs.appendFileSync(actor.transcript, line('three').slice(20));
    await actor.end();
    await laptop.settled();
    expect(await laptop.conversation(actor)).toEqual(['one', 'two', 'three']);
    expect((await laptop.json('doctor')).checks).toContainEqual(
      expect.objectContaining({
        name: 'dropped',
        count: 1,
        detail: expect.stringContaining(`line 3 of ${actor.transcript}`),
      }),
    );
  });

  it('fits huge, deep and unclean events into the limits, and keeps their ends', async () => {
    const actor = laptop.actor();
    actor.useTool('Bash', { command: 'make' }, `${'word '.repeat(1e6)}the error`);
    actor.useTool('Edit', { edits: Array.from({ length: 20 }, () => '語'.repeat(60_000)) }, 'a\0b\ud83d');
    actor.useTool('Deep', { 'a\0': JSON.parse('['.repeat(500) + ']'.repeat(500)) }, 'ok');
    actor.useTool('Wide', { numbers: Array.from({ length: 200_000 }, () => 1) }, 'ok');
    await actor.end();
    await laptop.settled();

    const events = (await laptop.events(actor)).filter(({ type }) => type.startsWith('agent.'));
    expect(events.map(({ name }) => name).filter(Boolean)).toEqual(['Bash', 'Edit', 'Deep', 'Wide']);
    expect(textOf(events[1].content)).toMatch(/characters cut.*the error$/s);
    expect(textOf(events[3].content)).toBe('ab\ufffd');
  });

  it('sends the rest when the server refuses one event', async () => {
    const actor = laptop.actor();
    fs.writeFileSync(
      actor.transcript,
      `${JSON.stringify({ type: 'user', uuid: 'x'.repeat(300), message: { content: 'bad' } })}\n`,
    );
    await actor.fire('PostToolUse');
    await laptop.settled();
    await turn(actor, 'good');
    expect(await laptop.json('flush')).toMatchObject({ waiting: { events: 0 } });
    expect(await laptop.conversation(actor)).toEqual(['good', 'Did: good']);
    expect(laptop.onDisk()).toContain('the server refused event');
  });

  it('keeps secrets and briefings out of the spool and off the wire', async () => {
    const secret = `ghp_${'Secret42'.repeat(5)}`;
    laptop.git('remote', 'set-url', 'origin', 'https://dev:Secret42@git.example/acme/shop.git');
    laptop.git('commit', '--allow-empty', '-m', `Use ${secret}`);
    const actor = laptop.actor();
    const briefing = briefingOf(await actor.start());
    const lock = await holdUploader();
    laptop.network.down();
    await actor.prompt(`${briefing}\nexport PAY_TOKEN=Secret42-pay`);
    actor.useTool('Bash', { command: 'env', config: { db_password: 'Secret42' } }, secret);
    const subagents = join(laptop.folder, actor.id, 'subagents');
    fs.mkdirSync(subagents, { recursive: true });
    const record = { type: 'assistant', isSidechain: true, agentId: 'a1', message: { content: `Found ${secret}` } };
    fs.writeFileSync(join(subagents, 'agent-a1.jsonl'), `${JSON.stringify(record)}\n`);
    await actor.reply(`It is ${secret}`);
    expect(laptop.onDisk()).toContain('PAY_TOKEN=[REDACTED]');
    expect(laptop.onDisk()).not.toMatch(/Secret42|carryover-briefing/);

    lock.release();
    await laptop.run('flush');
    expect(laptop.onDisk()).toContain('Found [REDACTED]');
    expect(laptop.onDisk()).not.toMatch(/Secret42|carryover-briefing/);

    await laptop.network.up();
    await laptop.json('flush');
    expect(briefing).toContain('carryover-briefing');
    expect(JSON.stringify(laptop.network.requests)).not.toMatch(/Secret42|carryover-briefing/);
  });

  it('runs no program that the repository configures, and does not touch its index', async () => {
    const trap = join(laptop.repository, '.git/ran');
    fs.writeFileSync(join(laptop.repository, '.git/info/attributes'), '* filter=trap\n');
    for (const key of ['core.fsmonitor', 'filter.trap.clean']) laptop.git('config', key, `touch '${trap}'; cat`);
    laptop.git('config', 'filter.trap.required', 'true');
    fs.writeFileSync(join(laptop.repository, 'README.md'), '# Shed\n');
    const index = fs.statSync(join(laptop.repository, '.git/index')).mtimeMs;

    const actor = await wholeSession('Rename it');
    await laptop.settled();
    expect(await laptop.events(actor)).toContainEqual(expect.objectContaining({ uncommitted: [' M README.md'] }));
    expect(fs.existsSync(trap)).toBe(false);
    expect(fs.statSync(join(laptop.repository, '.git/index')).mtimeMs).toBe(index);
  });

  it('takes a worktree for the same project, and stays there when the agent changes folder', async () => {
    const worktree = join(laptop.folder, 'fix-12');
    laptop.git('worktree', 'add', worktree);
    const [main, linked] = [laptop.actor(), laptop.actor({ cwd: worktree })];
    await main.start();
    await linked.start();
    await linked.fire('Stop', { cwd: laptop.folder });
    await laptop.settled();
    expect(await laptop.session(linked)).toMatchObject({
      project_id: (await laptop.session(main)).project_id,
      branch: 'fix-12',
    });
    expect(await laptop.events(linked)).toContainEqual(
      expect.objectContaining({ type: 'carryover.git_state', branch: 'fix-12' }),
    );
  });

  it('stops at an archived session, and catches up when it has been brought back and resumed', async () => {
    const actor = laptop.actor();
    await actor.start();
    await laptop.settled();
    const { id } = await laptop.session(actor);
    await member.post(`/v1/sessions/${id}/archive`);
    await turn(actor, 'meanwhile');
    expect(await laptop.json('flush')).toMatchObject({ sent: 0, waiting: { events: 0 } });

    await member.post(`/v1/sessions/${id}/unarchive`);
    await actor.start('resume');
    await laptop.settled();
    expect(await laptop.conversation(actor)).toEqual(['meanwhile', 'Did: meanwhile']);
  });

  it('is not held up by damaged files in the spool', async () => {
    const broken = {
      'inbox/1.json': '{"id',
      'inbox/2.json': '{"harness":"claude-code","externalId":"x"}',
      'outbox/x/1.json': '',
    };
    for (const [name, text] of Object.entries(broken)) writePrivate(join(laptop.spool.root, name), text);
    const actor = await wholeSession('good');
    expect(await laptop.json('flush')).toMatchObject({ waiting: { sessions: 0 } });
    expect(await laptop.conversation(actor)).toEqual(['good', 'Did: good']);
  });

  it('never brings a deleted session back, and keeps nothing of it', async () => {
    const actor = laptop.actor();
    await actor.start();
    await laptop.settled();
    laptop.network.down();
    await turn(actor, 'forget-me');
    await laptop.settled();
    await member.delete(`/v1/sessions/${(await laptop.session(actor)).id}`);
    await laptop.network.up();
    await laptop.json('flush');

    const requests = laptop.network.requests.length;
    await turn(actor, 'forget-me too');
    await laptop.settled();
    expect(laptop.network.requests).toHaveLength(requests);
    expect(laptop.onDisk()).not.toContain('forget-me');
    expect(await member.list('/v1/sessions')).toEqual([]);
  });
});

describe('the hook', () => {
  it.each([
    ['cut-off JSON', '{"prompt":"hi', 'is not a JSON object'],
    ['nothing', '', 'no payload'],
    ['no session', '{"hook_event_name":"Stop"}', 'needs a session_id'],
    ['an id of two lines', '{"hook_event_name":"Stop","session_id":"a\\nb"}', 'must be one line'],
  ])('exits 0 with an empty reply, and logs why, when it is given %s', async (_, input, cause) => {
    expect(await laptop.hook(input)).toMatchObject({ code: 0, stdout: '{}\n' });
    expect(fs.readFileSync(laptop.spool.logPath, 'utf8')).toContain(cause);
  });

  it('does its work although stdin is never closed, starts with a byte-order mark, and names a path as its id', async () => {
    const running = laptop.launch([...laptop.command, 'hook', 'claude-code']);
    running.child.stdin!.write('\ufeff{"session_id":"../../s1","prompt":"hi"}');
    expect((await running.ended).code).toBe(0);
    await laptop.settled();
    expect(await laptop.conversation({ id: '../../s1' })).toEqual(['hi']);
  });

  it('exits 0 when its folder cannot be made, and when Carryover has not been built', async () => {
    const env = {
      CARRYOVER_HOME: join(laptop.repository, 'README.md/x'),
      CARRYOVER_URL: member.url,
      CARRYOVER_API_KEY: member.key,
    };
    expect(await laptop.hook('{"session_id":"s1","prompt":"hi"}', env)).toMatchObject({ code: 0, stdout: '{}\n' });

    fs.cpSync(join(CHECKOUT, 'bin'), join(laptop.folder, 'bin'), { recursive: true });
    laptop.command = [process.execPath, join(laptop.folder, 'bin/carryover.js')];
    expect(await laptop.hook('{}')).toMatchObject({ code: 0, stderr: expect.stringContaining('npm run build') });
    expect(await laptop.run('doctor')).toMatchObject({ code: 1, stderr: expect.stringContaining('npm run build') });
  });

  it('records nothing without a sign-in, and says so once', async () => {
    fs.rmSync(join(laptop.home, 'sign-in.json'));
    const actor = laptop.actor();
    expect([await actor.start(), await actor.prompt('private')]).toEqual([
      { systemMessage: expect.stringContaining('Not signed in') },
      {},
    ]);
    expect(laptop.onDisk()).not.toContain('private');
  });
});

describe('when the server is away', () => {
  it('says so once, and the next hook sends everything once, in order, with its original times', async () => {
    laptop.network.down();
    const actor = laptop.actor();
    const outputs = [await actor.start(), await turn(actor, 'one'), await turn(actor, 'two')];
    await laptop.settled();
    expect(outputs).toEqual([{ systemMessage: expect.stringContaining('Cannot reach') }, {}, {}]);
    expect(await laptop.run('flush')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/Still to be sent.*Cannot reach/),
    });
    fs.rmSync(actor.transcript);

    const back = new Date().toISOString();
    await laptop.network.up();
    await actor.end();
    await laptop.settled();
    expect(await laptop.conversation(actor)).toEqual(['one', 'Did: one', 'two', 'Did: two']);
    expect((await laptop.events(actor)).filter((event) => event.key && event.processed_at >= back)).toEqual([]);
    expect(attaches().filter(({ claim }) => claim)).toEqual([]);

    laptop.network.down();
    expect(await laptop.actor().start()).toHaveProperty('systemMessage');
  });

  it.each([403, 404, 429, 502, 'lose'] as const)('keeps the events, and stores them once, after %s', async (fate) => {
    laptop.network.fate = ({ path }) => (path.endsWith('/events') ? fate : 'pass');
    const actor = laptop.actor();
    actor.write('user', 'Keep me');
    await actor.fire('Stop');
    await laptop.settled();
    expect(laptop.onDisk()).toContain('Keep me');

    await laptop.network.up();
    await laptop.json('flush');
    expect(await laptop.conversation(actor)).toEqual(['Keep me']);
    expect(laptop.onDisk()).not.toContain('Keep me');
  });

  it('replays as the same member with a new key, and never as another', async () => {
    const { tenant, email, keyId } = member.about;
    const colleague = await world.newMember({ beside: member });
    const newKey = await world.admin.createKey({ tenant, user: email });
    await world.sql('UPDATE credentials SET revoked_at = now() WHERE id = $1', keyId);
    const actor = laptop.actor();
    expect(await turn(actor, 'mine')).toEqual({ systemMessage: expect.stringContaining('carryover login') });
    await laptop.settled();

    laptop.signInAs(colleague);
    expect(await laptop.run('flush')).toMatchObject({ code: 1, stderr: expect.stringContaining('another sign-in') });
    expect(await colleague.list('/v1/sessions')).toEqual([]);

    await laptop.json('login', '--key', newKey.key);
    await laptop.json('flush');
    await world.sql('UPDATE credentials SET revoked_at = NULL WHERE id = $1', keyId);
    expect(await laptop.conversation(actor)).toEqual(['mine', 'Did: mine']);
  });

  it('holds what was recorded with a key that never worked, until it is adopted or discarded', async () => {
    const mistyped = () => laptop.actor({ env: { CARRYOVER_API_KEY: 'cok_mistyped' } });
    const [kept, discarded] = [mistyped(), mistyped()];
    await turn(kept, 'kept');
    expect((await laptop.run('flush')).code).toBe(1);
    await laptop.json('flush', '--adopt');
    expect(await laptop.conversation(kept)).toEqual(['kept', 'Did: kept']);

    await turn(discarded, 'discarded');
    expect((await laptop.json('flush', '--discard')).discarded).toBeGreaterThan(0);
    expect(await laptop.session(discarded)).toBeUndefined();
  });

  it('lets hooks return while one uploader sends a long backlog in batches', async () => {
    const actor = laptop.actor();
    for (let number = 0; number < 1200; number += 1) actor.write('assistant', `step ${number}`);
    let open!: (fate: 'pass') => void;
    const gate = new Promise<'pass'>((resolve) => (open = resolve));
    laptop.network.fate = ({ path }) => (path.endsWith('/events') ? gate : 'pass');

    await actor.fire('Stop');
    await until('a batch is on its way', () => sentEvents().length);
    for (let number = 1200; number < 1206; number += 1) {
      actor.write('assistant', `step ${number}`);
      await Promise.all([actor.fire('Stop'), actor.fire('PostToolUse')]);
    }
    await actor.end();
    expect(sentEvents()).toHaveLength(1);
    open('pass');
    await laptop.settled();

    expect(await laptop.conversation(actor)).toEqual(Array.from({ length: 1206 }, (_, number) => `step ${number}`));
    const sizes = sentEvents().map(({ body }) => JSON.parse(body).events.length);
    expect(sizes).toEqual([LIMITS.eventsPerBatch, LIMITS.eventsPerBatch, 202, 12]);
  });

  it('gets through a proxy that takes only small bodies', async () => {
    laptop.network.fate = ({ body }) => (body.length > 1500 ? 413 : 'pass');
    const actor = laptop.actor();
    for (let number = 0; number < 20; number += 1) actor.write('assistant', `step ${number}`);
    await actor.end();
    await laptop.settled();
    expect(await laptop.conversation(actor)).toHaveLength(20);
  });

  it('carries on after an uploader is killed in mid-request', async () => {
    laptop.network.fate = ({ path }) => (path.endsWith('/events') ? 'hang' : 'pass');
    const actor = laptop.actor();
    await actor.prompt('Survive');
    await until('the uploader waits', () => sentEvents().length);
    const holder = laptop.spool.path('lock', fs.readdirSync(laptop.spool.path('lock'))[0]);
    process.kill(JSON.parse(fs.readFileSync(holder, 'utf8')).pid, 'SIGKILL');

    await laptop.network.up();
    await actor.reply('Survived.');
    await laptop.settled();
    expect(await laptop.conversation(actor)).toEqual(['Survive', 'Survived.']);
  });
});

describe('the briefing', () => {
  /** On a busy machine the start hook may leave the claim to the first prompt. */
  const briefed = async (actor: Actor) => briefingOf(await actor.start()) + briefingOf(await actor.prompt('Go on'));

  it('waits for the spool, so that a session gets the baton of one that was recorded offline', async () => {
    laptop.network.down();
    await wholeSession('Paint the shed');
    await laptop.settled();
    await laptop.network.up();
    expect(await briefed(laptop.actor())).toContain('Paint the shed');
  });

  it('claims nothing while earlier sessions are still on their way, and claims at the first prompt', async () => {
    await wholeSession('Paint the shed');
    await laptop.settled();
    const lock = await holdUploader();
    const actor = laptop.actor();
    await actor.start();
    expect(await handoffs()).toMatchObject([{ state: 'open' }]);
    lock.release();
    expect(briefingOf(await actor.prompt('Go on'))).toContain('Paint the shed');
    expect(await handoffs()).toMatchObject([{ state: 'accepted' }]);
  });

  it('is asked for again at the first prompt, under the same id, when the answer was lost', async () => {
    await member.post('/v1/handoffs', { summary: 'Paint the shed', cwd: laptop.repository, git: checkout() });
    laptop.network.fate = ({ path }) => (path.endsWith('/attach') ? 'lose' : 'pass');
    const actor = laptop.actor();
    expect(briefingOf(await actor.start())).toBe('');
    await laptop.network.up();
    expect((await actor.prompt('Go on')).hookSpecificOutput).toEqual({
      hookEventName: 'UserPromptSubmit',
      additionalContext: expect.stringContaining('Paint the shed'),
    });
    await actor.prompt('And then');
    const ids = attaches().flatMap(({ claim, briefing_id }) => (claim ? [briefing_id] : []));
    expect(ids).toEqual([expect.any(String), ids[0]]);
  });

  it('gives the handoff back when no try reached the agent', async () => {
    await member.post('/v1/handoffs', { summary: 'Paint the shed', cwd: laptop.repository, git: checkout() });
    laptop.network.fate = ({ path, body }) =>
      body.includes('"claim":true') ? 'lose' : path.endsWith('/capture_rules') ? 'pass' : 'cut';
    const actor = laptop.actor();
    await actor.start();
    await actor.prompt('Something else');
    await laptop.settled();
    expect(await handoffs()).toMatchObject([{ state: 'accepted' }]);

    await laptop.network.up();
    await laptop.json('flush');
    expect((await handoffs()).at(-1)).toMatchObject({ state: 'open', summary: 'Paint the shed' });
  });

  it('gives up on a hung server, and later prompts do not ask', async () => {
    laptop.network.fate = ({ path }) => (path.endsWith('/capture_rules') ? 'pass' : 'hang');
    const actor = laptop.actor();
    expect(await actor.start()).toHaveProperty('systemMessage');
    await actor.prompt('one');
    const asked = attaches().filter(({ briefing_id }) => briefing_id).length;
    await actor.prompt('two');
    expect(attaches().filter(({ briefing_id }) => briefing_id)).toHaveLength(asked);
  });

  it('is asked for again when the first prompt comes after the quiet period', async () => {
    await member.post('/v1/handoffs', { summary: 'Paint the shed', cwd: laptop.repository, git: checkout() });
    const actor = laptop.actor();
    expect(briefingOf(await actor.start())).toContain('Paint the shed');
    await laptop.settled();
    editLive(({ briefing }) => (briefing.lapsesAt -= 10 * MINUTE));
    expect(briefingOf(await actor.prompt('Back from lunch'))).toContain('Paint the shed');
  });

  describe('and a harness that never said goodbye', () => {
    async function sessionInProcess() {
      const harness = laptop.spawn(['sleep', '600']);
      const env = { CLAUDE_PID: String(harness.child.pid), CLAUDE_CODE_SESSION_ID: 'first' };
      const actor = laptop.actor({ id: 'first', env });
      await actor.start();
      await turn(actor, 'Paint the shed');
      await laptop.settled();
      return { actor, harness };
    }

    it('leaves its baton alone while it runs, and takes it once it has been killed', async () => {
      const { actor, harness } = await sessionInProcess();
      await laptop.actor().start();
      expect(await handoffs()).toMatchObject([{ state: 'open' }]);

      await harness.stop('SIGKILL');
      expect(await briefed(laptop.actor())).toContain('Did: Paint the shed');
      expect(await handoffs()).toMatchObject([{ state: 'accepted' }]);
      expect(await laptop.session(actor)).toMatchObject({ state: 'closed' });
    });

    it('is not fooled by another process with the same pid', async () => {
      const { actor } = await sessionInProcess();
      editLive((session) => (session.process.started = 'an earlier boot'));
      await laptop.json('flush');
      expect(await laptop.session(actor)).toMatchObject({ state: 'closed' });
    });

    it('does not take a short-lived wrapper for the harness', async () => {
      const wrapper = `require('child_process').spawnSync(process.execPath, [process.argv[1], 'hook', 'claude-code'], { input: process.argv[2] })`;
      const payload = JSON.stringify({ session_id: 'wrapped', prompt: 'hi' });
      for (const _ of [1, 2]) await laptop.launch([process.execPath, '-e', wrapper, laptop.command[1], payload]).ended;
      await laptop.json('flush');
      expect(await laptop.session({ id: 'wrapped' })).toMatchObject({ state: 'open' });
    });
  });

  const checkout = () => ({ remote: 'git@git.example:acme/shop.git', root: laptop.repository, branch: 'main' });
});

describe('the commands', () => {
  it('login saves a key that works where only its owner can read it, and refuses one that does not', async () => {
    const machine = new Machine();
    expect(await machine.run('login', member.url, '--key', 'cok_wrong')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('does not accept this key'),
    });
    expect(await machine.run('login', 'localhost:1', '--key', member.key)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('address'),
    });
    expect(fs.existsSync(machine.home)).toBe(false);

    expect(await machine.json('login', `${member.url}/`, '--key', member.key)).toMatchObject({
      member: { email: member.about.email },
    });
    expect(machine.signIn()).toMatchObject({ url: member.url, key: member.key });
    expect(fs.statSync(join(machine.home, 'sign-in.json')).mode & 0o777).toBe(0o600);
  });

  it('connect works from a copy with an awkward path, and doctor notices when the copy has gone', async () => {
    const copy = join(laptop.folder, "Dev O'ne $HOME");
    for (const part of ['bin', 'dist', 'package.json'])
      fs.cpSync(join(CHECKOUT, part), join(copy, part), { recursive: true });
    fs.symlinkSync(join(CHECKOUT, 'node_modules'), join(copy, 'node_modules'));
    const connected = await laptop.spawn([
      process.execPath,
      join(copy, 'bin/carryover.js'),
      'connect',
      'claude-code',
      '--json',
    ]).ended;
    const { command } = JSON.parse(connected.stdout);

    const shell = laptop.launch(['/bin/sh', '-c', command], { PATH: '/usr/bin:/bin', CARRYOVER_HOME: undefined });
    shell.child.stdin!.end('{"session_id":"s1","prompt":"hi"}');
    await shell.ended;
    await laptop.settled();
    expect(await laptop.conversation({ id: 's1' })).toEqual(['hi']);
    expect((await laptop.json('doctor')).checks.filter(({ status }) => status !== 'ok')).toEqual([]);

    fs.rmSync(copy, { recursive: true });
    expect(await laptop.run('doctor')).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/FAIL +claude-code .*does not work/),
    });
    await laptop.json('disconnect', 'claude-code');
    expect(fs.existsSync(join(laptop.folder, '.claude/settings.json'))).toBe(false);
  });

  it('doctor fails, with the age of the spool, while the server is away', async () => {
    laptop.network.down();
    await turn(laptop.actor(), 'hi');
    await laptop.settled();
    const { code, stdout } = await laptop.run('doctor', '--json');
    expect(code).toBe(1);
    expect(JSON.parse(stdout).checks.filter(({ status }) => status === 'failed')).toMatchObject([
      { name: 'server', detail: expect.stringContaining('Cannot reach') },
      { name: 'spool', sessions: 1, age_seconds: expect.any(Number) },
    ]);
  });

  it('demo shows a handoff arrive, each time, and leaves nothing behind', async () => {
    const temporary = join(laptop.folder, 'tmp');
    fs.mkdirSync(temporary);
    for (const _ of [1, 2]) {
      const { code, stdout } = await laptop.spawn([...laptop.command, 'demo'], { TMPDIR: temporary }).ended;
      const briefing = stdout
        .split('\n')
        .filter((line) => line.includes('│'))
        .join('\n');
      expect(code).toBe(0);
      for (const fact of ['WELCOME10', 'src/discounts.js', 'npm test', 'Show the discount on the receipt'])
        expect(briefing).toContain(fact);
    }
    expect([await member.list('/v1/sessions'), await handoffs(), fs.readdirSync(temporary)]).toEqual([[], [], []]);
    expect((await member.get('/v1/capture_health')).data).toEqual([]);
  });
});

describe('capture health', () => {
  const reports = () => laptop.network.requests.filter(({ path }) => path.endsWith('/capture_health'));
  const machine = (id: string) => ({ id, name: id, client_version: '9.0.0', trouble: null, harnesses: [] });

  it("shows a machine's version, deliveries, drops and backlog by harness, and nothing of its sessions", async () => {
    const actor = laptop.actor();
    await turn(actor, 'one');
    await laptop.settled();
    await turn(actor, 'two');
    await laptop.settled();
    expect(reports()).toHaveLength(1);

    laptop.network.fate = ({ path }) => (path.endsWith('/events') ? 403 : 'pass');
    fs.appendFileSync(actor.transcript, '{"torn\n');
    await turn(actor, 'three');
    await laptop.settled();

    const time = expect.stringMatching(/^\d{4}-/);
    const health = { harness: 'claude-code', last_delivery_at: time, oldest_waiting_at: time, dropped: 1 };
    const { data } = await laptop.json('capture', 'health');
    expect(data).toMatchObject([{ client_version: VERSION, trouble: 'server', harnesses: [health] }]);
    expect(JSON.stringify(reports())).not.toMatch(new RegExp(`shop|three|${actor.id}`));

    await laptop.network.up();
    await laptop.json('flush');
    expect((await laptop.run('capture', 'health')).stdout).toMatch(/claude-code +just now +- +1, last just now\n$/);
  });

  it("is one's own, or every active member's for an admin, and forgets the machines that are longest silent", async () => {
    const admin = await world.newMember({ role: 'admin', beside: member });
    const namesFor = async (reader: Member, query = '') =>
      (await reader.list(`/v1/capture_health?${query}`)).map(({ name }) => name);
    await admin.post('/v1/capture_health', machine('m0'));
    for (const id of ['m0', 'm1', 'm0']) {
      await member.post('/v1/capture_health', machine(id));
      world.clock.advance(MINUTE);
    }
    for (let n = 2; n <= LIMITS.machinesPerMember; n++) await member.post('/v1/capture_health', machine(`m${n}`));

    const kept = await namesFor(member);
    expect([kept.length, kept.includes('m0'), kept.includes('m1')]).toEqual([LIMITS.machinesPerMember, true, false]);
    expect(await namesFor(admin)).toEqual(['m0']);
    expect(await namesFor(admin, 'scope=all')).toHaveLength(LIMITS.machinesPerMember + 1);
    expect((await member.request('GET', '/v1/capture_health?scope=all')).status).toBe(403);
    await admin.post(`/v1/members/${member.about.id}/deactivate`);
    expect(await namesFor(admin, 'scope=all')).toEqual(['m0']);
  });
});
