// The real Claude Code, connected by the real command, against a real server. Only the model is scripted.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, it } from '@jest/globals';
import { textOf } from '#libs/contract';
import { Laptop } from './support/laptop.js';
import { Machine, type Running } from './support/machine.js';
import { describeWith } from './support/programs.js';
import { claudeEnv } from './support/real-agents.js';
import { startScriptedModel } from './support/scripted-model.js';
import { useWorld } from './support/world.js';

describeWith('claude', 'Claude Code', (claude) => {
  const world = useWorld();
  let laptop: Laptop;
  let running: Running;

  beforeEach(async () => {
    laptop = await Laptop.of(await world.newMember());
    await laptop.json('connect', 'claude-code');
  });
  afterEach(async () => {
    running?.child.kill('SIGKILL');
    await Machine.disposeAll();
  });

  /** With several prompts, each is sent when the one before has been answered. */
  async function run(prompts: string | string[], steps = [], { resume = '', args = [] as string[], env = {} } = {}) {
    const model = await startScriptedModel(steps);
    const id = resume || randomUUID();
    const formats = ['--input-format', 'stream-json', '--output-format', 'stream-json', '--verbose'];
    const session = [resume ? '--resume' : '--session-id', id];
    running = laptop.launch([claude, '-p', ...formats, ...session, '--allowedTools', 'Write,Edit,Bash', ...args], {
      ...claudeEnv(laptop, model.url),
      ...env,
    });
    try {
      for (const [index, content] of [prompts].flat().entries()) {
        if (index > 0) await running.untilPrinted(new RegExp(`("type":"result".*){${index}}`, 's'));
        running.child.stdin!.write(`${JSON.stringify({ type: 'user', message: { role: 'user', content } })}\n`);
      }
      running.child.stdin!.end();
      return { id, ...(await running.ended), requests: model.requests, told: model.requests[0] };
    } finally {
      model.close();
    }
  }

  const handoffFrom = async (actor: { id: string }) =>
    (await laptop.member.list(`/v1/handoffs?from_session_id=${(await laptop.session(actor)).id}`))[0];

  it("hands the first run's goal, last reply, changed file and failing command to the second, and not to the third", async () => {
    const [goal, reply, command] = ['Add a discount helper', 'The rounding is still wrong.', 'sh check-rounding.sh'];
    const first = await run(goal, [
      {
        use: 'Write',
        input: { file_path: join(laptop.repository, 'discount.js'), content: 'export const rate = 0.1;\n' },
      },
      { use: 'Bash', input: { command } },
      { say: reply },
    ]);
    const second = await run('Carry on', [{ say: 'Carried on.' }]);
    const third = await run('Anything new?');

    expect([first.code, second.code, third.code]).toEqual([0, 0, 0]);
    const briefing = /<carryover-briefing.*<\/carryover-briefing>/.exec(second.told)?.[0];
    for (const fact of [goal, reply, 'discount.js', command]) expect(briefing).toContain(fact);

    await laptop.settled();
    const baton = await handoffFrom(first);
    expect(baton).toMatchObject({ state: 'accepted', accepted_by_session_id: (await laptop.session(second)).id });
    expect(third.told).toContain('Carried on.');
    for (const fact of [`<handoff id=\\"${baton.id}`, goal, reply]) expect(third.told).not.toContain(fact);
    expect(await laptop.conversation(second)).toEqual(['Carry on', 'Carried on.']);
  });

  it('is briefed again after a compaction, and claims nothing by it', async () => {
    await run('Paint the shed', [{ say: 'One wall is left.' }]);
    const leaveAnother = async () => {
      const git = { remote: 'https://git.example/acme/shop', root: laptop.repository, branch: 'main' };
      await laptop.member.post('/v1/handoffs', { summary: 'Mow the lawn', cwd: laptop.repository, git });
      return { say: 'On it.' };
    };
    const second = await run(
      ['Carry on', '/compact', 'And now?'],
      [leaveAnother, { say: '<summary>Working.</summary>' }, { say: 'Done.' }],
    );

    expect(second.requests.at(-1)).toContain('Working.');
    expect(second.requests.at(-1)).toContain('One wall is left.');
    await laptop.settled();
    expect(await laptop.member.list('/v1/handoffs')).toContainEqual(
      expect.objectContaining({ summary: 'Mow the lawn', state: 'open' }),
    );
    expect(await laptop.conversation(second)).toEqual(['Carry on', 'On it.', 'And now?', 'Done.']);
    expect(await laptop.events(second)).toContainEqual(
      expect.objectContaining({ type: 'agent.thread_context_compacted' }),
    );
  });

  it('works on while the server is away, and the next run gets all of it', async () => {
    laptop.network.down();
    const first = await run('Paint the shed', [{ say: 'One wall is left.' }]);
    const resumed = await run('Finish it', [{ say: 'The paint ran out.' }], { resume: first.id });
    expect([first.code, resumed.code]).toEqual([0, 0]);

    await laptop.network.up();
    expect((await run('Carry on')).told).toContain('The paint ran out.');
    expect(await laptop.conversation(first)).toEqual([
      'Paint the shed',
      'One wall is left.',
      'Finish it',
      'The paint ran out.',
    ]);
  });

  it('hands off although it was killed', async () => {
    const kill = async () => {
      await running.stop('SIGKILL');
      return { say: 'Never heard.' };
    };
    const first = await run(['Paint the shed', 'Finish it'], [{ say: 'One wall is left.' }, kill]);
    expect((await run('Carry on')).told).toContain('One wall is left.');
    expect(await handoffFrom(first)).toMatchObject({ state: 'accepted' });
  });

  it("hands off when the model's API refuses, and does not pass the error off as a reply", async () => {
    const first = await run(['Paint the shed', 'Finish it'], [{ say: 'One wall is left.' }, { status: 400 }]);
    expect((await run('Carry on')).told).toContain('Finish it');
    expect(await laptop.conversation(first)).toEqual(['Paint the shed', 'One wall is left.', 'Finish it']);
  });

  it('calls an MCP tool with no further permission, as the session that it is in after /clear', async () => {
    const leave = { use: 'mcp__carryover__create_handoff', input: { summary: 'Mow the lawn' } };
    const first = await run(['Hello', '/clear', 'Leave a note'], [{ say: 'Hi.' }, leave, { say: 'Left it.' }]);
    await laptop.settled();

    const [afterClear, before] = await laptop.member.list('/v1/sessions');
    expect([before.external_id, afterClear.title]).toEqual([first.id, 'Leave a note']);
    expect(await laptop.member.list('/v1/handoffs')).toContainEqual(
      expect.objectContaining({
        summary: 'Mow the lawn',
        from_session_id: afterClear.id,
        project_id: afterClear.project_id,
      }),
    );
  });

  it('reaches the tools over Streamable HTTP too', async () => {
    const headers = { Authorization: `Bearer ${laptop.member.key}` };
    const servers = JSON.stringify({ mcpServers: { remote: { type: 'http', url: `${world.url}/mcp`, headers } } });
    const write = {
      use: 'mcp__remote__write_memory',
      input: { project: 'shop', path: '/shed.md', content: 'It is green.' },
    };

    await run('Note the colour', [write, { say: 'Noted.' }], { args: ['mcp__remote', '--mcp-config', servers] });

    expect((await run('Which colour?')).told).toContain('It is green.');
  });

  const task = (subject: string) => ({ use: 'TaskCreate', input: { subject, description: subject } });
  const todo = (content: string, status: string) => ({ content, status, activeForm: content });
  it.each([
    [
      'TaskCreate and TaskUpdate',
      {},
      [task('Buy paint'), task('Sand the door'), { use: 'TaskUpdate', input: { taskId: '1', status: 'completed' } }],
    ],
    [
      'TodoWrite',
      { CLAUDE_CODE_ENABLE_TASKS: 'false' },
      [{ use: 'TodoWrite', input: { todos: [todo('Buy paint', 'completed'), todo('Sand the door', 'pending')] } }],
    ],
  ])('leaves the open to-dos of %s as next steps', async (_, env, steps) => {
    const first = await run('Paint the shed', steps, { env: { CLAUDE_CODE_ENABLE_TODO_TOOLS: '1', ...env } });
    await laptop.settled();
    expect((await handoffFrom(first)).next_steps).toEqual([expect.stringContaining('Sand the door')]);
  });

  it("records a subagent's work between the call that started it and its result", async () => {
    const input = {
      description: 'Look',
      prompt: 'List the files',
      subagent_type: 'general-purpose',
      run_in_background: false,
    };
    const first = await run('Delegate', [
      { use: 'Agent', input },
      { use: 'Bash', input: { command: 'ls' } },
      { say: 'A README.' },
      { say: 'Done.' },
    ]);
    await laptop.settled();
    const events = (await laptop.events(first)).filter(({ type }) => /^(agent|user)\.(message|tool_use)$/.test(type));
    expect(events.map((event) => [event.name ?? textOf(event.content), 'subagent_id' in event])).toEqual([
      ['Delegate', false],
      ['Agent', false],
      ['Bash', true],
      ['A README.', true],
      ['Done.', false],
    ]);
  });
});
