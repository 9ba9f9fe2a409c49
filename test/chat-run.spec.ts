import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { Desk, short, useDesks } from './support/chat.js';
import { catalogOf } from './support/hosted.js';
import { heldStep } from './support/scripted-model.js';
import { publish } from './support/team.js';
import { until } from './support/until.js';

const { world, seat } = useDesks();

const bash = (command: string) => ({ use: 'bash', input: { command } });

/** Runs the indented lines of a message in a shell, as a person would paste them. */
async function paste(desk: Desk, message: string, typed: string) {
  const bin = join(desk.folder, 'bin');
  mkdirSync(bin, { recursive: true });
  if (!existsSync(join(bin, 'carryover'))) symlinkSync(desk.machine.command[1], join(bin, 'carryover'));
  const commands = message.match(/^ {2}.*/gm)!.join('\n');
  const shell = desk.machine.spawn(['sh', '-ec', commands], { PATH: `${bin}:${desk.machine.env.PATH}` }, 'pipe');
  shell.child.stdin!.end(typed);
  expect(await shell.ended).toMatchObject({ code: 0 });
}

describe('carryover run', () => {
  it('prints the reply alone, and leaves a session that can be read and forked', async () => {
    const { desk } = await seat([bash('touch made; echo progress'), { say: 'It is made.' }]);
    const shop = desk.newFolder('shop');
    symlinkSync(shop, join(desk.folder, 'link'));

    expect(await desk.machine.pipe('Make it\r\n', 'run', '--cwd', 'link')).toEqual({
      code: 0,
      stdout: 'It is made.\n',
      stderr: '● bash touch made; echo progress\n  progress\n',
    });
    expect(existsSync(join(shop, 'made'))).toBe(true);
    const [session] = await desk.sessions();
    expect(session).toMatchObject({ state: 'closed', cwd: shop, title: 'Make it' });

    const [shown, documents, fork] = await Promise.all([
      desk.machine.run('sessions', 'show', short(session)),
      desk.machine.run('sessions', 'documents', short(session)),
      desk.machine.json('sessions', 'fork', short(session), '--turn', '1'),
    ]);
    expect(shown.stdout).toMatch(
      /Hosted, with scripted\/claude[^]*200 in, 20 out[^]*> bash touch[^]*agent: It is made/,
    );
    expect(documents.stdout).toContain('# QUESTION\n\nMake it');
    expect(fork).toMatchObject({ forked_from: { session_id: session.id }, cwd: desk.folder, prompt_count: 1 });
  });

  it("takes the agent, model and thinking level that a member names, and refuses a name that is not the workspace's", async () => {
    const { admin, member, desk, model } = await seat([]);
    const catalog = catalogOf(model);
    await publish(admin, { ...catalog, models: [...catalog.models, { ...catalog.models[0], id: 'org/large' }] });
    await member.post('/v1/agents', { name: 'critic', model: 'claude-sonnet-4-6', system: 'Find fault.' });

    const [done, noAgent, noModel] = await Promise.all([
      desk.machine.run('run', 'Go', '--agent', 'critic', '--model', 'org/large', '--thinking', 'low'),
      desk.machine.run('run', 'Go', '--agent', 'nobody'),
      desk.machine.run('run', 'Go', '--model', 'scripted/huge'),
    ]);

    expect([done.code, noAgent.code, noModel.code]).toEqual([0, 1, 1]);
    expect(noAgent.stderr).toContain('no agent with the name or id "nobody"');
    expect(noModel.stderr).toContain('Choose from: scripted/claude-sonnet-4-6, scripted/org/large.');
    expect(model.calls.map(({ body }) => body)).toMatchObject([
      {
        model: 'org/large',
        thinking: { budget_tokens: 2048 },
        system: [{ text: expect.stringMatching(/^Find fault/) }],
      },
    ]);
  });

  it('works in the workspace that claims the remote, even one named default that is not the default', async () => {
    const { desk, admin } = await seat([{ say: 'Here.' }]);
    const claiming = await admin.post('/v1/workspaces/default', { remotes: ['git.example/acme/*'] });
    await admin.post('/v1/workspaces', { name: 'payments' });
    await admin.post('/v1/workspaces/payments/members', { member: desk.member.about.id });
    await admin.post('/v1/workspaces/payments', { is_default: true });
    const script = 'git init --quiet && git remote add origin https://git.example/acme/shop.git';
    await desk.machine.spawn(['sh', '-c', script]).ended;

    const ran = await desk.machine.json('run', 'Where are you?');

    expect(await desk.read({ id: ran.session_id })).toMatchObject({ workspace_id: claiming.id });
  });

  it('tells the model that nobody can approve or answer, and exits 3 at a budget', async () => {
    const question = { use: 'ask_user', input: { question: 'May I?' } };
    const { desk, model } = await seat([bash('touch made'), question, question], { budget: { steps_per_turn: 3 } });

    const { code, stdout } = await desk.machine.run('run', 'Make it', '--approval', 'always-ask', '--json');
    expect(code).toBe(3);
    expect(JSON.parse(stdout)).toMatchObject({ outcome: 'budget_reached', usage: { output_tokens: 30 } });
    expect(model.requests[2]).toMatch(/nobody can approve.*nobody can answer/);
    expect(existsSync(join(desk.folder, 'made'))).toBe(false);
  });

  it('does not pass off a refusal, half a reply, or a task that was closed from elsewhere, as done', async () => {
    const held = heldStep();
    const { desk, member } = await seat([{ say: 'No.', refuse: true }, { say: 'Hal', atLimit: true }, held.step]);
    expect(await desk.machine.run('run', 'Refuse')).toMatchObject({ code: 4, stdout: '' });
    expect(await desk.machine.run('run', 'Write')).toMatchObject({ code: 5, stdout: 'Hal\n' });

    const running = desk.machine.start('run', 'Wait');
    await held.reached;
    await member.post(`/v1/sessions/${(await desk.sessions())[0].id}/close`);
    expect(await running.ended).toMatchObject({ code: 130, stderr: expect.stringContaining('closed in the middle') });
  });

  it('exits 130 on Ctrl-C and 1 on a failure, with no reply and no session left open', async () => {
    const { desk } = await seat([bash('touch started; sleep 600'), { status: 400 }]);
    const running = desk.machine.start('run', 'Wait');
    await until('the tool runs', () => existsSync(join(desk.folder, 'started')));
    expect(await running.stop('SIGINT')).toMatchObject({ code: 130, stdout: '' });

    const failed = await desk.machine.run('run', 'Fail');
    expect(failed).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(/provider refused.*\n.*chat --resume \w{8}/),
    });
    expect(await desk.sessions()).toMatchObject([{ state: 'failed' }, { state: 'closed' }]);
  });
});

describe('carryover chat, with no terminal', () => {
  it('takes each line as a message or command, and none as an approval', async () => {
    const { desk } = await seat([bash('touch made'), { say: 'Not allowed.' }, {}]);
    const { code, stdout } = await desk.machine.pipe('/approval always-ask\r\n\r\nMake it\r\ny', 'chat');

    expect(code).toBe(0);
    expect(stdout).toMatch(/now always-ask[^]*> Make it\n[^]*Not allowed\.\n\n> y\n.*without a reply/);
    expect(stdout).not.toContain('\x1b');
    expect(existsSync(join(desk.folder, 'made'))).toBe(false);
  });

  it('starts no session in a folder that is not there', async () => {
    const { desk } = await seat([]);
    expect(await desk.machine.run('chat', '--cwd', 'nowhere')).toMatchObject({
      code: 1,
      stderr: 'carryover: There is no folder "nowhere" to work in.\n',
    });
    expect(await desk.sessions()).toEqual([]);
  });

  // These chats send no message, so the model that the commands name is never called.
  it('gives commands that set up a model, and then its key, and that keep the rest of the descriptor', async () => {
    const desk = new Desk(await world.newMember({ role: 'admin' }));
    await publish(desk.member, { approval_mode: 'read-only' });
    const status = () => desk.machine.pipe('/status', 'chat');

    await paste(desk, (await status()).stderr, 'made-up-key');
    await desk.member.delete('/v1/secrets/anthropic');
    const { code, stderr } = await status();
    expect([code, stderr]).toEqual([1, expect.stringContaining('has no usable key')]);
    await paste(desk, stderr, 'made-up-key');
    expect((await status()).stdout).toMatch(/Model: +anthropic\/claude[^]*Approval: +read-only/);
  });

  it('names a workspace that is called default by its id, since that name may stand for another', async () => {
    const desk = new Desk(await world.newMember({ role: 'admin' }));
    const { id } = await desk.member.get('/v1/workspaces/default');

    const { stderr } = await desk.machine.pipe('/status', 'chat', '--workspace', id);

    expect(stderr).toContain(`carryover secret set anthropic --workspace ${id}`);
  });
});
