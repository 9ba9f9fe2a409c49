import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { useDesks } from './support/chat.js';
import { catalogOf, Hosted } from './support/hosted.js';
import { publish } from './support/team.js';
import { describeOnTerminal, KEYS } from './support/terminal.js';
import { until } from './support/until.js';

const { seat } = useDesks();

const APPROVAL = /\[a\]lways: $/;
const bash = (command: string) => ({ use: 'bash', input: { command } });

function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}

describeOnTerminal('carryover chat', () => {
  it('streams a reply, lets no text drive the terminal, and is interrupted by Ctrl-C', async () => {
    const rest = gate();
    const { desk, member } = await seat([
      bash(String.raw`printf '\033]0;from a tool\007\033[31mred\n'; seq 9`),
      { say: ['The first half \x1b', rest.opened, ']0;from the model\x07 and the second'] },
      bash('echo $$ > started; sleep 600'),
      { status: 401 },
    ]);
    await member.post('/v1/handoffs', { summary: 'Refunds are half done', cwd: desk.folder });
    const chat = await desk.chat();

    const start = await chat.enter('Hello', /The first half/);
    expect(start).toMatch(/Briefed with the handoff "Refunds are half done"/);
    expect(start).toMatch(/● bash printf.*\n {2}red\n {2}1\n {2}2\n {2}3\n {2}… 6 more lines\n/);
    rest.open();
    expect(await chat.prompt()).toBe('The first half \\u001b]0;from the model\\u0007 and the second\n\n> ');
    expect(chat.raw).not.toContain('\x1b]');

    await chat.enter('Take your time', /Working \(\d+ s\)/);
    const started = join(desk.folder, 'started');
    const shell = await until('the tool runs', () => existsSync(started) && Number(readFileSync(started, 'utf8')));
    chat.press(KEYS.ctrlC);
    expect(await chat.prompt()).toContain('Interrupted.');
    await until('the tool has ended', () => !existsSync(`/proc/${shell}`));
    expect(chat.screen).not.toContain('Working');

    expect(await chat.enter('Once more')).toMatch(/refused its key.*\nYour next message resumes/);
    chat.press(`half a line${KEYS.ctrlC}${KEYS.ctrlC}`);
    expect(await chat.see(/Ctrl-C again/)).not.toContain('half a line');
    chat.press(KEYS.ctrlC);
    expect(await chat.ended).toMatchObject({ code: 0 });
  });

  it('asks before a call with all of it shown, passes a reason on, and puts a question', async () => {
    const typedAhead = gate();
    const long = `echo ${'x'.repeat(1200)}\ntouch denied`;
    const { desk, model } = await seat([
      () => typedAhead.opened.then(() => bash(long)),
      { use: 'edit', input: { file_path: 'cart.txt', old_string: 'net', new_string: 'gross\nof tax' } },
      { use: 'ask_user', input: { question: 'Which currency?', options: ['Euro', 'Yen'] } },
      { calls: [bash('touch always'), bash('touch beside')] },
      bash('touch unasked'),
      { say: 'All done.' },
    ]);
    writeFileSync(join(desk.folder, 'cart.txt'), 'net');
    const chat = await desk.chat(['--approval', 'always-ask'], { NO_COLOR: '1' });

    await chat.enter('Fix the cart', /Working/);
    await chat.enter('y', /Next: y⏎/);
    typedAhead.open();
    expect(await chat.see(APPROVAL)).toContain(`  $ echo ${'x'.repeat(1200)}\n  $ touch denied\n`);
    await chat.enter('maybe', /Type y, n or a/);
    expect(await chat.enter('n too noisy', /- net[^]*lways: $/)).toContain(
      'cart.txt\n  - net\n  + gross\n  + of tax\n',
    );
    expect(model.requests[1]).toContain('too noisy');
    expect(await chat.enter('yes', /own answer: $/)).toContain('Which currency?\n  1. Euro\n  2. Yen\n');
    await chat.enter('2', APPROVAL);
    expect(JSON.stringify(JSON.parse(model.requests[3]).messages.at(-1))).toContain('Yen');
    await chat.enter('a', /All done\.\n\n> y\n\nok\n\n> $/);

    expect(readFileSync(join(desk.folder, 'cart.txt'), 'utf8')).toBe('gross\nof tax');
    expect(['denied', 'always', 'beside', 'unasked'].filter((name) => existsSync(join(desk.folder, name)))).toEqual([
      'always',
      'beside',
      'unasked',
    ]);
    // oxlint-disable-next-line no-control-regex -- it looks for colours
    expect(chat.raw).not.toMatch(/\x1b\[[\d;]*m/);
    await chat.signal('SIGTERM');
    expect(await desk.sessions()).toMatchObject([{ state: 'closed', approval_mode: 'allow-all' }]);
  });

  it('has commands, takes a paste as one message, and keeps a private history with no secret in it', async () => {
    const { admin, desk, model } = await seat([{ use: 'set_context', input: { key: 'owner', value: 'Ada' } }]);
    const catalog = catalogOf(model);
    await publish(admin, { ...catalog, models: [...catalog.models, { ...catalog.models[0], id: 'large' }] });
    const secret = `ghp_${'a1B2c3'.repeat(6)}`;
    const chat = await desk.chat();

    expect(await chat.enter('/model')).toContain('* scripted/claude-sonnet-4-6\n  scripted/large\n');
    expect(await chat.enter('/model huge')).toContain('no model "huge"');
    expect(await chat.enter('/model large')).toContain('now scripted/large');
    expect(await chat.enter('/nonsense')).toContain('no command /nonsense');
    chat.paste(`/etc/hosts is wrong\n\tuse ${secret}`);
    await chat.enter(' please');
    expect(JSON.parse(model.requests[0]).model).toBe('large');
    expect(model.requests[0]).toMatch(/\/etc\/hosts is wrong\\n\\tuse \S+ please/);

    chat.press(`/sta${KEYS.tab}`);
    expect(await chat.enter('')).toMatch(
      /Model: +scripted\/large\n[^]*Tokens: +200 in, 20 out\nContext:\n {2}owner: Ada/,
    );
    expect(await chat.enter('/sessions')).toMatch(/this one .* \/etc\/hosts is wrong/);
    expect(await chat.enter('/handoff')).toMatch(/is open for [^]*\/etc\/hosts is wrong/);
    await chat.enter(`/handoff ${admin.about.email}`);
    expect(await admin.list('/v1/handoffs?box=inbox')).toHaveLength(1);
    await chat.signal('SIGHUP');
    expect(await desk.sessions()).toMatchObject([{ state: 'closed', prompt_count: 1 }]);

    const file = join(desk.machine.home, 'chat-history.jsonl');
    expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(readFileSync(file, 'utf8')).not.toContain(secret);
    const next = await desk.chat();
    next.press(KEYS.up.repeat(5));
    await next.enter('');
    expect(await desk.sessions()).toMatchObject([{ title: expect.stringContaining('/etc/hosts') }, {}]);
    expect(model.requests.at(-1)).toMatch(/is wrong\\n\\tuse \S+ please/);
    await next.enter('/exit', /To go on with/);
    expect(await next.ended).toMatchObject({ code: 0 });
  });

  it("takes no other session's work, and keeps its own from other runners even once it is killed", async () => {
    const { desk, member } = await seat([
      bash('touch theirs'),
      bash('touch mine'),
      { say: 'Made.' },
      bash('touch later'),
    ]);
    const poll = () => member.get('/v1/environments/default/work/poll');
    const other = await Hosted.start(member, 'Not for the chat', { cwd: desk.folder });
    await other.idle();
    const chat = await desk.chat();
    const session = new Hosted(member, (await desk.sessions())[0].id);

    await session.say('From afar');
    expect(await chat.see(/Made\.\n\n> $/)).toContain('> From afar');
    expect((await poll()).data.id).toBe(other.id);
    await other.post('close');

    await session.post('close');
    await chat.signal('SIGKILL');
    await session.turn('While it is dead');
    expect(await poll()).toBeNull();
    await desk.chat(['--resume', session.id]);
    expect(['theirs', 'mine', 'later'].map((name) => existsSync(join(desk.folder, name)))).toEqual([false, true, true]);
  });
});
