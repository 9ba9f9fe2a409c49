import { describe, expect, it } from '@jest/globals';
import { CONTINUATION, gistOf, useHome } from '../../../../test/support/adapters.js';
import { opencodeArchive } from './archive.js';
import { opencodeRecorder } from './recorder.js';
import { opencodeResumer } from './resumer.js';

const home = useHome();
const SESSION = { id: 'ses_1', directory: '/srv/shop', time: { created: 1000 } };
const message = (role: string, part?: object, fields = {}) => ({
  info: { id: 'msg_1', sessionID: 'ses_1', role, time: { created: 2000 }, ...fields },
  parts: part ? [{ id: 'prt_1', type: 'text', ...part }] : [],
});
const tool = (name: string, state: object) => message('assistant', { type: 'tool', tool: name, state });
const captured = (...messages: object[]) =>
  opencodeRecorder.readHook({ moment: 'progress', info: SESSION, messages }, {}).events;

describe("opencode's messages", () => {
  it.each([
    ['a prompt of `run`', message('user', { text: '"Say \\"hi\\" twice"' }), ['user.message Say "hi" twice']],
    ['a prompt with quotes of its own', message('user', { text: '"a" or "b"' }), ['user.message "a" or "b"']],
    ["a file's text in a prompt", message('user', { text: 'const a', synthetic: true }), []],
    ['a reply that is still coming', message('assistant', { text: 'The cau', time: { start: 1 } }), []],
    ['reasoning', message('assistant', { type: 'reasoning', text: 'Hm.' }), ['agent.thinking Hm.']],
    ['a summary', message('assistant', { text: 'So far' }, { summary: true }), ['system.message So far']],
    ['an interrupt', message('assistant', undefined, { error: { name: 'MessageAbortedError' } }), ['user.interrupt']],
    [
      "the API's refusal",
      message('assistant', undefined, { error: { data: { message: '529' } } }),
      ['system.message 529'],
    ],
    ['a call whose input is still coming', tool('bash', { status: 'pending', input: {} }), []],
    [
      'a command that failed',
      tool('bash', { status: 'completed', output: 'oops', metadata: { exit: 3 } }),
      ['agent.tool_use bash', 'agent.tool_result failed Exit code 3\noops'],
    ],
    [
      'a call that was refused',
      tool('edit', { status: 'error', error: 'No' }),
      ['agent.tool_use edit', 'agent.tool_result failed No'],
    ],
    ['a time out of range', message('user', { text: 'Hi' }, { time: { created: 1e18 } }), ['user.message Hi']],
  ])('give the same for %s from the plugin and from an export', (_, one, gist) => {
    const exported = () => [{ record: { info: SESSION, messages: [one] }, line: 1 }];
    expect(gistOf(captured(one))).toEqual(gist);
    expect([...opencodeArchive.read(['export.json'], exported)]).toEqual(captured(one));
  });

  it('name the file of a patch, for the baton', () => {
    const patchText = '*** Begin Patch\n*** Update File: src/cart.js\n@@\n-a\n+b\n*** End Patch';
    expect(captured(tool('apply_patch', { status: 'running', input: { patchText } }))).toMatchObject([
      { input: { path: 'src/cart.js' } },
    ]);
  });
});

describe('without the program', () => {
  it('there is nothing to import, unless it has left a database, which is then an error', async () => {
    expect(await opencodeArchive.find(home, home.userHome)).toEqual([]);
    home.write('.local/share/opencode/opencode.db', '');
    await expect(opencodeArchive.find(home, home.userHome)).rejects.toThrow('no program "opencode" on the PATH');
  });

  it('nothing can be resumed', async () => {
    expect(await opencodeResumer.reopen(home, 'ses_1', '/srv/shop')).toBeUndefined();
    await expect(opencodeResumer.write(home, CONTINUATION)).rejects.toThrow('no program "opencode" on the PATH');
  });
});
