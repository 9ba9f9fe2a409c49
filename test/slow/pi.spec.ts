import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { describeWith } from '../support/programs.js';
import { RealAgent } from '../support/real-agent.js';
import { startScriptedModel } from '../support/scripted-model.js';

describeWith('pi', 'pi', (path) => {
  const pi = new RealAgent({
    harness: 'pi',
    program: ['pi', path],
    startModel: startScriptedModel,
    settings: (baseUrl) => ({
      '.pi/agent/models.json': {
        providers: { scripted: { baseUrl, api: 'openai-completions', apiKey: 'made-up', models: [{ id: 'm' }] } },
      },
      '.pi/agent/settings.json': { defaultProvider: 'scripted', defaultModel: 'm' },
    }),
    env: () => ({ PI_OFFLINE: '1', PI_TELEMETRY: '0' }),
    oneTurn: (prompt, args) => [...args, '-p', prompt],
  });

  it('works while the server is away, and hands its goal, reply, file and failing command to the next run', async () => {
    const [goal, reply, command] = ['Add a discount helper', 'The rounding is still wrong.', 'sh check-rounding.sh'];
    pi.laptop.network.down();
    await pi.run(goal, [
      { use: 'write', input: { path: 'discount.js', content: 'export const rate = 0.1;\n' } },
      { use: 'bash', input: { command } },
      { say: reply },
    ]);
    await pi.laptop.network.up();
    const [first] = await pi.sessions();
    const told = await pi.run('Carry on', [{ say: 'Carried on.' }]);

    const briefing = /<carryover-briefing.*<\/carryover-briefing>/.exec(told)?.[0];
    for (const fact of [goal, reply, 'discount.js', command]) expect(briefing).toContain(fact);
    const [, second] = await pi.sessions();
    await pi.expectHandoff({ from_session_id: first.id, accepted_by_session_id: second.id });
    expect(await pi.story(first)).toEqual([goal, 'write', 'bash', reply]);
    expect(await pi.story(second)).toEqual(['Carry on', 'Carried on.']);
    await pi.expectImportToAgree();
  });

  it('keeps compaction, forks and new sessions apart, with its extension installed twice', async () => {
    const extensions = join(pi.laptop.folder, '.pi/agent/extensions');
    copyFileSync(join(extensions, 'carryover.js'), join(extensions, 'again.js'));
    const replies = ['One wall is left.', 'The door too.', 'Blue it is.', 'Mown.'];
    const running = pi.start(
      ['--mode', 'rpc'],
      replies.map((say) => ({ say })),
    );
    let [asked, turns] = [0, 0];
    const ask = async (type: string, fields = {}) => {
      running.child.stdin!.write(`${JSON.stringify({ id: `q${++asked}`, type, ...fields })}\n`);
      const answer = JSON.parse((await running.untilPrinted(new RegExp(`^{"id":"q${asked}".*\n`, 'm')))[0]);
      expect(answer).toMatchObject({ success: true });
      if (type === 'prompt') await running.untilPrinted(new RegExp(`("type":"agent_end".*?){${++turns}}`, 's'));
      return answer.data;
    };

    await ask('prompt', { message: 'Paint the shed' });
    await ask('compact');
    await ask('prompt', { message: 'And the door?' });
    await ask('fork', { entryId: (await ask('get_fork_messages')).messages.at(-1).entryId });
    await ask('prompt', { message: 'Make it blue' });
    await ask('new_session');
    await ask('prompt', { message: 'Mow the lawn' });
    running.child.stdin!.end();
    await running.ended;

    const [first, fork, fresh, ...others] = await pi.sessions();
    expect(others).toEqual([]);
    expect(await pi.story(first)).toEqual(['Paint the shed', replies[0], '(compacted)', 'And the door?', replies[1]]);
    expect(await pi.story(fork)).toEqual(['Make it blue', replies[2]]);
    expect(await pi.story(fresh)).toEqual(['Mow the lawn', replies[3]]);
    expect([fork.forked_from?.session_id, fresh.forked_from]).toEqual([first.id, null]);
    const history = JSON.stringify((await pi.laptop.member.get(`/v1/sessions/${fork.id}/history`)).messages);
    expect(history).toContain(replies[0]);
    expect(history).not.toContain(replies[1]);
  });

  pi.itResumesClaudeCode();
});
