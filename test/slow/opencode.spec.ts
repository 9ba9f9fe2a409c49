import { copyFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { describeWith } from '../support/programs.js';
import { RealAgent } from '../support/real-agent.js';
import { startScriptedModel } from '../support/scripted-model.js';

describeWith('opencode', 'opencode', (path) => {
  const opencode = new RealAgent({
    harness: 'opencode',
    program: ['opencode', path],
    startModel: startScriptedModel,
    settings: (url) => ({
      '.config/opencode/opencode.json': {
        model: 'scripted/m',
        enabled_providers: ['scripted'],
        snapshot: false,
        provider: {
          scripted: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${url}/v1`, apiKey: 'made-up' },
            models: { m: { limit: { context: 100_000, output: 4000 } } },
          },
        },
      },
      // With these two, it takes the package for plugins to be installed.
      '.config/opencode/package-lock.json': { packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } } },
      '.config/opencode/node_modules/.package-lock.json': {},
    }),
    env: () => ({
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      npm_config_offline: 'true',
    }),
    oneTurn: (prompt, args) => ['run', ...args, prompt],
  });

  it('works with no server and its plugin installed twice, and hands its work to a fork, which repeats nothing and calls an MCP tool', async () => {
    const [goal, reply, command] = ['Add a "discount" helper', 'The rounding is still wrong.', 'sh check-rounding.sh'];
    const plugins = join(opencode.laptop.folder, '.config/opencode/plugins');
    copyFileSync(join(plugins, 'carryover.js'), join(plugins, 'again.js'));
    opencode.laptop.network.down();
    await opencode.run(goal, [
      { use: 'write', input: { filePath: 'discount.js', content: 'export const rate = 0.1;\n' } },
      { use: 'bash', input: { command, description: 'Check' } },
      { use: 'task', input: { description: 'Look', prompt: 'List the files', subagent_type: 'general' } },
      { say: 'A README.' },
      { say: reply },
    ]);
    rmSync(join(plugins, 'again.js'));
    await opencode.laptop.network.up();
    const [first] = await opencode.sessions();
    const leave = { use: 'carryover_create_handoff', input: { summary: 'Mow the lawn' } };
    const steps = [{ ...leave, inputTokens: 99_000 }, { say: 'Carried on.' }];
    const told = await opencode.run('Carry on', steps, ['--session', first.external_id, '--fork']);

    for (const request of [told, opencode.model.requests.at(-1)]) {
      const briefing = /<carryover-briefing.*<\/carryover-briefing>/.exec(request)?.[0];
      for (const fact of ['helper', reply, 'discount.js', command]) expect(briefing).toContain(fact);
    }
    const [, fork, ...others] = await opencode.sessions();
    expect(others).toEqual([]);
    expect(fork.forked_from).toMatchObject({ session_id: first.id });
    await opencode.expectHandoff({ from_session_id: first.id, accepted_by_session_id: fork.id });
    await opencode.expectHandoff({ from_session_id: fork.id, summary: 'Mow the lawn' });
    expect(await opencode.story(first)).toEqual([goal, 'write', 'bash', 'task', '  A README.', reply]);
    expect(await opencode.story(fork)).toEqual(['Carry on', leave.use, '(compacted)', 'Carried on.']);
    await opencode.expectImportToAgree();
  });

  opencode.itResumesClaudeCode();
});
