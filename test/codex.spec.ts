// The real Codex, connected by the real command, against a real server. Only the model is scripted.
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, it } from '@jest/globals';
import { textOf } from '#libs/contract';
import { Laptop } from './support/laptop.js';
import { Machine } from './support/machine.js';
import { describeWith } from './support/programs.js';
import { claudeEnv, Codex, viaScript } from './support/real-agents.js';
import { heldStep, startScriptedModel } from './support/scripted-model.js';
import { useWorld } from './support/world.js';

/** Codex's own sandbox needs kernel features that a container may lack. */
const UNCONFINED = ['--sandbox', 'danger-full-access'];
const patch = (file: string) => `*** Begin Patch\n*** Add File: ${file}\n+export const rate = 0.1;\n*** End Patch\n`;

describeWith('codex', 'Codex', (program) => {
  const world = useWorld();
  let laptop: Laptop;
  let codex: Codex;

  beforeEach(async () => {
    laptop = await Laptop.of(await world.newMember());
    codex = new Codex(laptop, program);
    await laptop.json('connect', 'codex');
  });
  afterEach(() => Machine.disposeAll());

  const handoffsFrom = async (actor: { id: string }) =>
    laptop.member.list(`/v1/handoffs?from_session_id=${(await laptop.session(actor)).id}`);

  async function gist(actor: { id: string }, on = laptop) {
    await on.settled();
    const events = (await on.events(actor)).filter(({ type }) => /^(agent|user)\.(message|tool_use)$/.test(type));
    return events.map((event) => `${event.subagent_id ? '> ' : ''}${event.name ?? textOf(event.content)}`);
  }

  it('hands the goal, last reply, changed file, failing command and plan to the next run, and import adds nothing', async () => {
    const [goal, reply, cmd] = ['Add a discount helper', 'The rounding is still wrong.', 'sh check-rounding.sh'];
    const plan = [
      { step: 'Write the helper', status: 'completed' },
      { step: 'Round half up', status: 'pending' },
    ];
    const first = await codex.exec(
      [...UNCONFINED, goal],
      [
        viaScript('apply_patch', patch('discount.js')),
        viaScript('exec_command', { cmd }),
        viaScript('update_plan', { plan }),
        { say: reply },
      ],
    );
    const second = await codex.exec(['Carry on'], [{ say: 'Carried on.' }]);

    const briefing = /<carryover-briefing.*<\/carryover-briefing>/.exec(second.told)?.[0];
    for (const fact of [goal, reply, 'discount.js', cmd, 'Round half up']) expect(briefing).toContain(fact);
    await laptop.settled();
    expect(await handoffsFrom(first)).toMatchObject([
      { state: 'accepted', accepted_by_session_id: (await laptop.session(second)).id, files_touched: ['discount.js'] },
    ]);
    expect(await laptop.session(first)).toMatchObject({ harness: 'codex', state: 'closed', branch: 'main' });

    await laptop.json('import', '--yes');
    expect(await gist(first)).toEqual([goal, 'apply_patch', 'exec_command', 'update_plan', reply]);
    expect(await gist(second)).toEqual(['Carry on', 'Carried on.']);
  });

  it('works on while the server is away, with its hooks installed twice, and a fork names its parent', async () => {
    const path = join(laptop.folder, '.codex/hooks.json');
    const { hooks } = JSON.parse(readFileSync(path, 'utf8'));
    for (const event of Object.keys(hooks)) hooks[event].push(hooks[event][0]);
    writeFileSync(path, JSON.stringify({ hooks }));

    laptop.network.down();
    const first = await codex.exec(['Paint the shed'], [{ say: 'One wall is left.' }]);
    await codex.exec(['resume', first.id, 'Finish it'], [{ say: 'The paint ran out.' }]);
    await laptop.network.up();
    const fork = await codex.exec(['fork', first.id, 'Try blue'], [{ say: 'Blue it is.' }]);

    expect(await gist(first)).toEqual(['Paint the shed', 'One wall is left.', 'Finish it', 'The paint ran out.']);
    expect(await gist(fork)).toEqual(['Try blue', 'Blue it is.']);
    expect((await laptop.events(first)).filter(({ type }) => type === 'carryover.turn_started')).toHaveLength(2);
    expect((await laptop.session(fork)).forked_from.session_id).toBe((await laptop.session(first)).id);
  });

  it("records a subagent's work in its parent's session, and is briefed again after a compaction", async () => {
    await laptop.pipe('The shed is green.', 'memory', 'write', 'shed.md', '-', '--shared');
    const inCollaboration = (use: string, input: object) => ({ use, namespace: 'collaboration', input });
    // The subagent ends only once it is waited for. The tokens that come with the wait bring on the compaction.
    const wait = heldStep();
    wait.answer({ ...inCollaboration('wait_agent', { timeout_ms: 60_000 }), inputTokens: 900_000 });
    const main = [() => inCollaboration('spawn_agent', { task_name: 'lister', message: 'List the files' }), wait.step];
    const subagent = [
      () => wait.reached.then(() => viaScript('exec_command', { cmd: 'ls' })),
      () => ({ say: 'A README.' }),
    ];
    const step = (body) => {
      const script = JSON.stringify(body).includes('NEW_TASK\\nTask name: /root/lister') ? subagent : main;
      return script.shift()?.(body) ?? { say: 'Done.' };
    };

    const run = await codex.exec([...UNCONFINED, 'Delegate'], Array(6).fill(step));

    expect(await gist(run)).toEqual(['Delegate', 'spawn_agent', '> exec_command', '> A README.', 'Done.']);
    expect(await laptop.member.list('/v1/sessions')).toHaveLength(1);
    const types = (await laptop.events(run)).map(({ type }) => type);
    expect(types.filter((type) => /compacted|interrupt|forked/.test(type))).toEqual(['agent.thread_context_compacted']);
    expect(run.requests.at(-1)).not.toContain('"task_name\\":\\"lister');
    expect(run.requests.at(-1)).toContain('The shed is green.');
  });

  it('fails `doctor` until its hooks are trusted; then /clear hands off, and an MCP call is made as the new session', async () => {
    const env = { PATH: `${dirname(program)}:${laptop.env.PATH}` };
    const json = async (...args: string[]) =>
      JSON.parse((await laptop.spawn([...laptop.command, ...args, '--json'], env).ended).stdout);
    const doctor = async () => (await json('doctor')).checks.find(({ name }) => name === 'codex');
    expect(await json('connect', 'codex')).toMatchObject({
      ready: false,
      warnings: [expect.stringContaining('not trusted')],
    });
    expect(await doctor()).toMatchObject({ status: 'failed', detail: expect.stringContaining('skips 6 of the hooks') });
    await codex.trustHooks();
    await laptop.json('connect', 'codex');
    expect(await doctor()).toMatchObject({ status: 'ok' });

    // By then another session of the same process has been heard from more recently.
    const leave = async () => {
      await server.turn((await start()).id, 'Meanwhile');
      return viaScript('mcp__carryover__create_handoff', { summary: 'Mow the lawn' });
    };
    const model = await startScriptedModel([{ say: 'One wall is left.' }, leave]);
    const server = await codex.serve(model.url);
    const start = async (more = {}) => (await server.call('thread/start', { cwd: laptop.repository, ...more })).thread;
    try {
      const before = await start();
      await server.turn(before.id, 'Paint the shed');
      const after = await start({ sessionStartSource: 'clear' });
      await server.turn(after.id, 'Leave a note');
      writeFileSync(join(laptop.repository, 'later.txt'), 'Not the work of the first session.');
      await server.quit();
      await laptop.settled();

      expect(model.requests[1]).toContain('One wall is left.');
      expect(await handoffsFrom(before)).toMatchObject([{ state: 'accepted' }]);
      expect(JSON.stringify(await laptop.events(before))).not.toContain('later.txt');
      expect(await handoffsFrom(after)).toContainEqual(expect.objectContaining({ summary: 'Mow the lawn' }));
    } finally {
      await server.quit();
      model.close();
    }
  });

  describeWith('claude', 'and Claude Code', (claude) => {
    async function runClaude(on: Laptop, args: string[], say: string) {
      const model = await startScriptedModel([{ say }]);
      const running = on.launch([claude, '-p', '--output-format', 'json', ...args], claudeEnv(on, model.url));
      running.child.stdin!.end();
      const { stdout } = await running.ended.finally(() => model.close());
      return { id: JSON.parse(stdout).session_id, told: JSON.parse(model.requests[0]).messages };
    }

    /** Shares a session of one laptop's, and resumes it on the other. */
    async function passOn(actor: { id: string }, from: Laptop, to: Laptop, harness: string) {
      await from.settled();
      const { id } = await from.session(actor);
      await from.member.post(`/v1/sessions/${id}/share`, { with_user: to.member.about.id });
      return { id, ...(await to.json('resume', id, '--in', harness, '--cwd', to.repository, '--print')) };
    }

    const saidBy = (role: string, messages) => JSON.stringify(messages.filter((message) => message.role === role));

    it("go on with each other's sessions on a colleague's machine, linked and with nothing stored twice", async () => {
      const theirs = await Laptop.of(await world.newMember({ beside: laptop.member }));
      await theirs.json('connect', 'claude-code');
      const first = await codex.exec(
        [...UNCONFINED, 'Paint the shed'],
        [viaScript('exec_command', { cmd: 'echo $((6 * 7)) litres' }), { say: 'One wall is left.' }],
      );

      const there = await passOn(first, laptop, theirs, 'claude-code');
      expect(there.argv).toEqual(['claude', '--resume', there.external_id]);
      const second = await runClaude(theirs, [...there.argv.slice(1), 'Finish it'], 'The paint ran out.');
      expect(saidBy('user', second.told)).toContain('Paint the shed');
      expect(saidBy('assistant', second.told)).toMatch(/42 litres.*One wall is left\./);
      expect(await gist(second, theirs)).toEqual(['Finish it', 'The paint ran out.']);
      expect(await theirs.session(second)).toMatchObject({
        title: 'Paint the shed',
        forked_from: { session_id: there.id },
      });

      const fork = await runClaude(theirs, ['--resume', second.id, '--fork-session', 'Try blue'], 'Blue it is.');
      const back = await passOn(second, theirs, laptop, 'codex');
      expect(await gist(fork, theirs)).toEqual(['Try blue', 'Blue it is.']);
      expect((await theirs.session(fork)).forked_from.session_id).toBe(back.id);

      expect(back.argv).toEqual(['codex', 'resume', back.external_id]);
      const third = await codex.exec(
        [...UNCONFINED, ...back.argv.slice(1), 'Buy more'],
        [viaScript('exec_command', { cmd: 'true' }), { say: 'Bought.' }],
      );
      const { input } = JSON.parse(third.told);
      expect(saidBy('user', input)).toMatch(/Paint the shed.*Finish it.*Buy more/);
      expect(saidBy('assistant', input)).toMatch(/One wall is left\..*The paint ran out\./);
      await laptop.settled();
      await laptop.json('import', '--yes');
      expect(await gist(third)).toEqual(['Buy more', 'exec_command', 'Bought.']);
      expect((await laptop.session(third)).forked_from.session_id).toBe(back.id);
    });
  });
});
