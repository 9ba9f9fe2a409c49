// Cursor itself is not run. These are the payloads that it documents, sent to the real hook and a real server.
import { mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, it } from '@jest/globals';
import { Laptop } from './support/laptop.js';
import { Machine } from './support/machine.js';
import { useWorld } from './support/world.js';

const world = useWorld();
afterEach(() => Machine.disposeAll());

function conversation(laptop: Laptop, id: string) {
  const common = {
    conversation_id: id,
    generation_id: 'g1',
    cursor_version: '3.1.0',
    workspace_roots: [laptop.repository],
  };
  async function fire(event: string, fields = {}, harness = 'cursor') {
    const running = laptop.spawn([...laptop.command, 'hook', harness], {}, 'pipe');
    running.child.stdin!.end(`\ufeff${JSON.stringify({ ...common, hook_event_name: event, ...fields })}`);
    return JSON.parse((await running.ended).stdout);
  }
  return { id, fire };
}

it('records a conversation once, however many hooks it runs, hands it off, and fills its gaps by import', async () => {
  const laptop = await Laptop.of(await world.newMember());
  const [first, reopened, next] = ['c1', 'c2', 'c3'].map((id) => conversation(laptop, id));
  await first.fire('sessionStart');
  for (const harness of ['cursor', 'claude-code', 'cursor'])
    await first.fire('beforeSubmitPrompt', { prompt: 'Fix the cart', session_id: 'c1' }, harness);
  await first.fire('postToolUse', {
    tool_name: 'Shell',
    tool_use_id: 't1',
    tool_input: { command: 'npm test' },
    tool_output: '{"exitCode":1,"stdout":"2 failed"}',
  });
  await first.fire('afterAgentResponse', { text: 'It is the rounding.' });
  await first.fire('sessionEnd');
  await laptop.settled();
  expect(await laptop.member.list('/v1/sessions')).toMatchObject([{ harness: 'cursor', branch: 'main' }]);
  expect(JSON.stringify(await laptop.member.list('/v1/handoffs'))).toMatch(/npm test.*2 failed/);

  // What a prompt's hook prints never reaches the model, so it must leave a handoff to a conversation that starts.
  const git = { remote: 'https://git.example/acme/shop', root: laptop.repository, branch: 'main' };
  const { id } = await laptop.member.post('/v1/handoffs', { summary: 'Mow the lawn', cwd: laptop.repository, git });
  expect(await reopened.fire('beforeSubmitPrompt', { prompt: 'Hello again' })).toEqual({ continue: true });
  await laptop.settled();
  expect((await next.fire('sessionStart')).additional_context).toContain(`<handoff id="${id}"`);

  const slug = laptop.repository.replace(/\W+/g, '-').slice(1);
  const folder = join(laptop.folder, '.cursor/projects', slug, 'agent-transcripts/c1');
  const line = (role: string, text: string) =>
    `${JSON.stringify({ role, message: { content: [{ type: 'text', text }] } })}\n`;
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    join(folder, 'c1.jsonl'),
    line('user', '<user_query>\nFix the cart\n</user_query>') +
      line('assistant', 'It is the rounding.') +
      line('user', 'Unheard'),
  );
  const yesterday = new Date(Date.now() - 24 * 60 * 60_000);
  utimesSync(join(folder, 'c1.jsonl'), yesterday, yesterday);
  await laptop.json('import', '--yes');
  expect(await laptop.conversation(first)).toEqual(['Fix the cart', 'It is the rounding.', 'Unheard']);
});
