import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { startGeminiModel } from '../support/gemini-model.js';
import { describeWith } from '../support/programs.js';
import { RealAgent } from '../support/real-agent.js';

describeWith('gemini', 'Gemini CLI', (path) => {
  const gemini = new RealAgent({
    harness: 'gemini-cli',
    program: ['gemini', path],
    startModel: startGeminiModel,
    settings: () => ({
      '.gemini/settings.json': {
        security: { auth: { selectedType: 'gemini-api-key' } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        model: { name: 'gemini-2.5-flash' },
        tools: { useRipgrep: false },
      },
    }),
    env: (url) => ({
      GEMINI_API_KEY: 'made-up',
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_CLI_TRUST_WORKSPACE: 'true',
      GEMINI_CLI_NO_RELAUNCH: 'true',
    }),
    oneTurn: (prompt, args) => [...args, '-p', prompt],
  });

  it('works while the server is away, hands its work to the next run, and calls an MCP tool as that session', async () => {
    const [goal, reply, command] = ['Add a discount helper', 'The rounding is still wrong.', 'sh check-rounding.sh'];
    gemini.laptop.network.down();
    const work = [
      {
        say: 'Writing it.',
        use: 'write_file',
        input: { file_path: 'discount.js', content: 'export const rate = 1;\n' },
      },
      { use: 'run_shell_command', input: { command } },
      { use: 'invoke_agent', input: { agent_name: 'generalist', prompt: 'List the files' } },
      { use: 'run_shell_command', input: { command: 'ls' } },
      { use: 'complete_task', input: { result: { response: 'A README.' } } },
      { say: reply },
    ];
    await gemini.run(goal, work, ['--yolo']);
    await gemini.laptop.network.up();
    const [first] = await gemini.sessions();
    const leave = { use: 'mcp_carryover_create_handoff', input: { summary: 'Mow the lawn' } };
    const told = await gemini.run('Carry on', [leave, { say: 'Carried on.' }]);

    const briefing = /<hook_context>.*<\/hook_context>/.exec(told)?.[0];
    for (const fact of [goal, reply, 'discount.js', command]) expect(briefing).toContain(fact);
    const [, second] = await gemini.sessions();
    await gemini.expectHandoff({ from_session_id: first.id, accepted_by_session_id: second.id });
    await gemini.expectHandoff({ summary: 'Mow the lawn', from_session_id: second.id });
    const calls = ['write_file', 'run_shell_command', 'invoke_agent', '  run_shell_command', '  complete_task'];
    expect(await gemini.story(first)).toEqual([goal, 'Writing it.', ...calls, reply]);
    expect(await gemini.story(second)).toEqual(['Carry on', leave.use, 'Carried on.']);
    await gemini.expectImportToAgree();
  });

  it('repeats nothing when it is resumed, compacted and forked, with its hooks installed twice', async () => {
    const settings = join(gemini.laptop.folder, '.gemini/settings.json');
    const { hooks, ...rest } = JSON.parse(readFileSync(settings, 'utf8'));
    for (const [{ hooks: ours }] of Object.values(hooks)) ours.push({ ...ours[0], name: 'again' });
    writeFileSync(settings, JSON.stringify({ hooks, ...rest }));
    const long = `The planks left are ${Array.from({ length: 1500 }, (_, n) => n * n).join(', ')}.`;
    await gemini.run('Paint the shed', [{ say: long }]);
    const [first] = await gemini.sessions();
    gemini.model.sideReply = '<state_snapshot>\nPainting.\n</state_snapshot>';
    const look = { use: 'list_directory', input: { dir_path: '.' } };
    const steps = [{ say: 'Looking.', ...look }, { ...look, inputTokens: 900_000 }, { say: 'The door too.' }];
    await gemini.run('And the door?', steps, ['--resume', first.external_id]);
    expect(gemini.model.requests.at(-1)).toContain('Painting.');

    const chats = join(gemini.laptop.folder, '.gemini/tmp/shop/chats');
    await gemini.run(
      'Make it blue',
      [{ say: 'Blue it is.' }],
      ['--session-file', join(chats, readdirSync(chats).sort()[0])],
    );

    const [, fork, ...others] = await gemini.sessions();
    expect(others).toEqual([]);
    const secondTurn = ['And the door?', 'Looking.', look.use, look.use, '(compacted)', 'The door too.'];
    expect(await gemini.story(first)).toEqual(['Paint the shed', long, ...secondTurn]);
    expect(await gemini.story(fork)).toEqual(['Make it blue', 'Blue it is.']);
    expect(fork.forked_from).toMatchObject({ session_id: first.id });
    await gemini.expectImportToAgree();
  });

  gemini.itResumesClaudeCode();
});
