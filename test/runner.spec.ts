import fs from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { ApiClient } from '#libs/client';
import { HandRunner, Hosted } from './support/hosted.js';
import { Store } from './support/memory.js';
import { isRunning, pidsIn } from './support/processes.js';
import { until } from './support/until.js';
import { bash, Workshop } from './support/workshop.js';
import { MINUTE, useWorld } from './support/world.js';

const world = useWorld();

/** Never ends by itself. */
const ENDLESS = bash('sleep 60 & echo $! >> pids; touch started; wait');
/** Only the session's events can tell such a runner of an end in time, and no heartbeat. */
const UNTOLD = { heartbeatMs: 100_000 };
const running = ({ workdir }: Workshop) => pidsIn(join(workdir, 'pids')).filter(isRunning);

async function working(options = {}, fields = {}) {
  const shop = await Workshop.open(world);
  const runner = shop.startRunner(options);
  return { shop, runner, session: await shop.startSession(fields) };
}

describe('a runner', () => {
  it('runs calls in order in a fresh directory, lets an idle session go, and takes it up there again', async () => {
    const { shop, session } = await working({ idleMs: 0 });
    const write = { use: 'write', input: { file_path: 'a.txt', content: 'one\n' } };
    await shop.call({ calls: [write, bash('echo two >> a.txt; printf "a\\0b\\377"'), bash('pwd')] });
    expect(await shop.results()).toEqual([
      expect.stringContaining('Wrote'),
      expect.stringMatching(/^a.*b/s),
      `${shop.workdir}\n`,
    ]);
    await shop.endTurn();
    await shop.untilStopped();
    expect(await shop.work()).toMatchObject([{ state: 'stopped', failure: null }]);

    await session.say('Again.');
    expect(await shop.call({ use: 'read', input: { file_path: 'a.txt' } })).toBe('one\ntwo\n');
    expect(shop.warnings).toEqual([]);
  });

  it("gives a command's failure so that the baton has its code, and does not count a search that finds nothing", async () => {
    const { shop } = await working();
    await shop.call({ calls: [bash('grep walrus /dev/null'), bash('sh -c "echo broken; exit 3" check')] });
    await shop.endTurn();

    const [{ summary }] = await shop.member.list('/v1/handoffs');

    expect(summary).toMatch(/Failing.*exit 3\)[^]*broken/);
    expect(summary).not.toContain('walrus');
  });

  it('runs a call that needs a confirmation only once it is allowed, however long that takes', async () => {
    const { shop, session } = await working({ idleMs: 0 }, { approval_mode: 'always-ask' });
    await shop.reply({ calls: [bash('touch denied'), bash('touch allowed')] });
    const [first, second] = (await session.idle()).event_ids;
    await until('the runner is ready', () => shop.notices.some((text) => text.includes('Working in')));
    await session.send({ type: 'user.tool_confirmation', tool_use_id: second, result: 'allow' });
    await session.send({ type: 'user.tool_confirmation', tool_use_id: first, result: 'deny' });
    await session.event('user.tool_result');
    expect(fs.readdirSync(shop.workdir)).toEqual(['allowed']);
    expect(await shop.work()).toMatchObject([{ state: 'active' }]);
  });

  it('kills a tool that is interrupted, and runs none of the calls that were behind it', async () => {
    const { shop, session } = await working();
    await shop.reply({ calls: [ENDLESS, bash('touch behind')] });
    await shop.untilMade('started');
    await session.send({ type: 'user.interrupt' });
    await session.say('Something else.');
    expect(await shop.call(bash('ls'))).toBe('pids\nstarted\n');
    expect(running(shop)).toEqual([]);
  });

  it('ends at once when the session is closed, and serves its next runtime only after that', async () => {
    const shop = await Workshop.open(world);
    const store = await Store.create(shop.member);
    shop.startRunner(UNTOLD);
    const session = await shop.startSession({ resources: [{ type: 'memory_store', memory_store_id: store.id }] });
    await shop.call(bash('echo old > memory/notes/a.md'));
    await shop.reply(ENDLESS);
    await shop.untilMade('started');
    // The old item cannot finish its flush until the new one has its lease.
    const isNewHeld = () => shop.requests(/NO_HEARTBEAT/).length === 2;
    shop.laptop.network.fate = async ({ path }) => {
      if (path.endsWith('/batch')) await until('the next item is taken', isNewHeld);
      return 'pass';
    };
    await session.post('close');
    await session.say('Again.');
    expect(await shop.call(bash('cat memory/notes/a.md'))).toBe('old\n');
    expect(running(shop)).toEqual([]);
    expect(shop.requests(/\/(stop|sesn_\w+)$/).map((path) => basename(path))).toEqual([session.id, 'stop', session.id]);
  });

  it.each([
    ['finalized', (session: Hosted) => session.post('finalize')],
    ['deleted', (session: Hosted) => session.member.delete(session.path)],
  ])('lets go of a session that is %s', async (_, end) => {
    const { shop, session } = await working(UNTOLD);
    await shop.call(bash('sleep 60 & echo $! > pids'));
    await shop.endTurn();
    await end(session);
    await shop.untilStopped();
    expect(running(shop)).toEqual([]);
  });

  it('serves several sessions at once, up to its limit', async () => {
    const shop = await Workshop.open(world);
    const meet = bash('touch here; until [ -e ../go ]; do sleep 0.02; done; echo met');
    shop.model.script.splice(0, 1, meet, meet, meet);
    const sessions = await Promise.all([1, 2, 3].map(() => Hosted.start(shop.member)));
    await Promise.all(sessions.map((session) => session.idle()));
    shop.startRunner({ maxSessions: 2, idleMs: 0 });
    const arrived = () => sessions.filter(({ id }) => fs.existsSync(join(shop.root, id, 'here'))).length;
    await until('two sessions are in a call', () => arrived() >= 2);
    expect(shop.requests(/\/poll/)).toHaveLength(2);

    fs.writeFileSync(join(shop.root, 'go'), '');
    await shop.untilStopped(3);
    for (const session of sessions) expect(await shop.results(session)).toEqual(['met\n']);
  });

  it('takes only the work that names it, if it has a name', async () => {
    const shop = await Workshop.open(world);
    shop.model.script.unshift({ say: 'Hello.' });
    const other = await shop.startSession();
    await other.idle();
    shop.startRunner({ runnerId: 'chat-1' });
    await shop.startSession({ runner_id: 'chat-1' });
    await shop.call(bash('true'));
    expect((await HandRunner.poll(shop.member)).item.data.id).toBe(other.id);
  });
});

describe('a working directory that a session names', () => {
  it("is stored resolved, and its checkout's state is told before a result", async () => {
    const shop = await Workshop.open(world);
    const { repository } = shop.laptop;
    fs.symlinkSync(repository, join(shop.root, 'link'));
    const runner = shop.startRunner({ allowed: [repository] });
    const session = await shop.startSession({ cwd: join(shop.root, 'link') });
    expect(await shop.call(bash('pwd; echo more >> README.md'))).toBe(`${repository}\n`);
    await runner.stop('clean');

    expect(await session.get()).toMatchObject({ workdir: repository });
    const states = await session.events('include_extensions=true&types[]=carryover.git_state');
    expect(states.at(-1)).toMatchObject({ branch: 'main', uncommitted: [' M README.md'] });
    expect(fs.readdirSync(repository)).toEqual(['.git', 'README.md']);
  });

  it.each([
    ['workdir_not_found', 'is missing', 'missing'],
    ['workdir_not_allowed', 'leads out of the allowed folders', 'link'],
    ['workdir_not_allowed', "is another session's", 'sesn_other'],
  ])('fails the session with %s if it %s', async (failure, _, name) => {
    const shop = await Workshop.open(world);
    fs.symlinkSync(shop.laptop.repository, join(shop.root, 'link'));
    shop.folder('root/sesn_other');
    shop.startRunner();
    const session = await shop.startSession({ cwd: join(shop.root, name) });
    await shop.untilStopped();
    expect(await shop.work()).toMatchObject([{ state: 'stopped', failure }]);
    expect(await session.get()).toMatchObject({ state: 'failed' });
    expect(fs.readdirSync(shop.root)).toEqual(['link', 'sesn_other']);
  });
});

describe('a runner on a failing network', () => {
  it('rides out an outage, and runs a tool once though the answer to its result is lost', async () => {
    const { shop, session } = await working();
    const { network } = shop.laptop;
    await shop.reply(bash('touch started; until [ -e go ]; do sleep 0.02; done; echo ran >> runs; touch done'));
    await shop.untilMade('started');
    network.down();
    fs.writeFileSync(join(shop.workdir, 'go'), '');
    await shop.untilMade('done');
    await until('it has noticed', () => shop.warnings.some((text) => text.includes('Trying again')));
    await network.up();
    const fates = [502, 'lose'] as const;
    let tries = 0;
    network.fate = ({ body }) => (body.includes('user.tool_result') && fates[tries++]) || 'pass';
    await session.event('user.tool_result');
    expect(await shop.call(bash('cat runs'))).toBe('ran\n');
    expect(await shop.results()).toHaveLength(2);
  });

  /** One more heartbeat gets through, and is granted a lease of a second. */
  function hangAfterShortLease() {
    let beats = 0;
    return (request) => {
      request.path = request.path.replace(/ttl_seconds=\d+/, 'ttl_seconds=1');
      return beats++ === 0 ? 'pass' : 'hang';
    };
  }

  it.each([
    ['no heartbeat gets through for a whole lease', hangAfterShortLease(), 'No heartbeat got through for 1 s'],
    ['a heartbeat is refused', () => 412, 'HTTP 412'],
  ] as const)('kills its tools when %s', async (_, fateOf, reason) => {
    const { shop } = await working({ heartbeatMs: 50, maxSessions: 1 });
    await shop.reply(ENDLESS);
    await shop.untilMade('started');
    shop.laptop.network.fate = (request) => (request.path.includes('/heartbeat') ? fateOf(request) : 'pass');
    await shop.untilStopped();
    expect(running(shop)).toEqual([]);
    expect(shop.warnings[0]).toContain(reason);
  });

  it('ends with the reason if its key is refused', async () => {
    const shop = await Workshop.open(world);
    const runner = shop.startRunner({ api: new ApiClient({ url: world.url, key: 'cok_unknown' }) });
    await expect(runner.done).rejects.toThrow('does not accept the key');
  });
});

describe('the runner command', () => {
  it('can be killed in a call, which leaves one log, no process, no second run and no lost edit', async () => {
    const shop = await Workshop.open(world);
    const store = await Store.create(shop.member);
    const { id: environmentId } = await shop.member.post('/v1/environments', { name: 'laptop' });
    const killed = shop.laptop.start('runner', '--root', shop.root, '--environment', 'laptop');
    const session = await shop.startSession({
      environment_id: environmentId,
      resources: [{ type: 'memory_store', memory_store_id: store.id }],
    });
    const daemon = `(setsid sh -c 'echo $$ >> pids; touch started; exec sleep 60' &)`;
    await shop.reply(bash(`echo ran >> memory/notes/runs.md; sleep 60 & printf '%s\\n' $$ $! > pids; ${daemon}; wait`));
    await shop.untilMade('started');
    expect(running(shop)).toHaveLength(3);
    await killed.stop('SIGKILL');
    await until('its tools have ended', () => running(shop).length === 0);

    shop.startRunner({ environmentId });
    world.clock.advance(MINUTE);
    expect(await shop.call(bash('cat memory/notes/runs.md'))).toBe('ran\n');
    await shop.endTurn();
    expect(await shop.results()).toEqual([expect.stringMatching(/outcome unknown/i), 'ran\n']);
    expect((await session.types()).filter((type) => !type.startsWith('session.'))).toEqual([
      'user.message',
      'agent.tool_use',
      'agent.tool_result',
      'agent.tool_use',
      'user.tool_result',
      'agent.message',
    ]);
    expect(await store.files()).toEqual({ '/runs.md': 'ran\n' });
  });

  it("works with an environment's key, which its tools do not get, and flushes at a signal", async () => {
    const shop = await Workshop.open(world);
    const { laptop } = shop;
    const { id } = await laptop.json('environment', 'create', 'build-box');
    const key = (await laptop.run('environment', 'key', 'build-box')).stdout.trim();
    const store = await Store.create(shop.member);
    const start = (...flags) => laptop.spawn([...laptop.command, 'runner', ...flags], { CARRYOVER_API_KEY: key });
    const [runner, astray] = [start('--environment', id), start()];
    await shop.startSession({ environment_id: id, resources: [{ type: 'memory_store', memory_store_id: store.id }] });

    const env = await shop.call(
      bash(`env | cut -d= -f1; env | grep -c ${key.slice(-12)}; echo new > memory/notes/a.md`),
    );
    expect(env).toMatch(/^HOME$.*\n0\n$/ms);
    expect(env).not.toContain('CARRYOVER');
    expect(await astray.ended).toMatchObject({ code: 1, stderr: expect.stringContaining('give --environment') });
    expect(await shop.call({ use: 'read', input: { file_path: '../../sign-in.json' } })).toContain('is outside');
    expect(await runner.stop()).toMatchObject({ code: 0, stderr: '' });
    expect(await store.files()).toEqual({ '/a.md': 'new\n' });
    expect((await laptop.run('environment', 'work', 'build-box')).stdout).toMatch(`${shop.session.id}  stopped`);
  });
});

describe('the environment command', () => {
  it('shares, lists, unshares, archives and deletes', async () => {
    const { laptop, admin, member } = await Workshop.open(world);
    laptop.signInAs(admin);
    const { id } = await admin.post('/v1/environments', { name: 'pool' });
    const seen = async () => (await member.request('GET', `/v1/environments/${id}`)).status === 200;

    await laptop.run('environment', 'share', 'pool');
    expect(await seen()).toBe(true);
    expect((await laptop.run('environment')).stdout).toMatch(new RegExp(`${id} +pool +admin\\S+ +shared`));
    await laptop.run('environment', 'unshare', id);
    expect(await seen()).toBe(false);
    expect(await laptop.json('environment', 'archive', 'pool')).toMatchObject({ archived_at: expect.any(String) });
    expect((await laptop.run('environment', 'delete', 'pool')).stdout).toBe(`Deleted ${id}.\n`);
    expect((await laptop.run('environment', 'work', 'pool')).stderr).toContain('No environment is named "pool"');
  });
});
