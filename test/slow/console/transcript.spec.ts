// A transcript that is long, live, interrupted or hostile.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { beforeAll, expect, it } from '@jest/globals';
import { Agent, reply, say, tool } from '../../support/agent.js';
import { describeConsole, newTeam, type Tab, type Team } from '../../support/console.js';
import { until } from '../../support/until.js';
import { useWorld } from '../../support/world.js';

const world = useWorld();

const STREAM = /\/events\/stream/;
const replies = (tab: Tab) => tab.page.locator('[data-kind=reply]').allTextContents();

/** Waits until the text is within the transcript's window, and not only drawn near it. */
function inView({ page }: Tab, text: string) {
  return until(`"${text}" is in view`, async () => {
    const target = page.getByRole('region', { name: 'Transcript' }).getByText(text, { exact: true });
    const [box] = await target.evaluateAll((all) => all.map((one) => one.getBoundingClientRect().toJSON()));
    const frame = await page.getByRole('region', { name: 'Transcript' }).boundingBox();
    return box && frame && box.top >= frame.y && box.bottom <= frame.y + frame.height;
  });
}

const setHidden = ({ page }: Tab, hidden: boolean) =>
  page.evaluate(`Object.defineProperty(document, 'hidden', { value: ${hidden}, configurable: true });
    document.dispatchEvent(new Event('visibilitychange'))`);

describeConsole(world, 'a transcript in the console', (browsers) => {
  let team: Team;
  beforeAll(async () => {
    team = await newTeam(world);
  });

  async function opened(...events: unknown[]) {
    const agent = await Agent.start(team.backend, { claim: false });
    await agent.send(say('Tidy the checkout'), ...events);
    const tab = await browsers.as(team.backend, 'sessions');
    const streaming = tab.page.waitForResponse(STREAM);
    await tab.open(`sessions/${agent.id}`);
    await streaming;
    return { agent, tab };
  }

  it('stays small at 10,000 events, reaches any of them, and follows only a reader who is at the end', async () => {
    const agent = await Agent.start(team.backend, { claim: false });
    const turn = (n: number) => [
      say(`Move module ${n}`),
      ...tool('Bash', { command: `npm test -- module-${n}` }, `passed ${n}\n`.repeat(30)),
      reply(`Moved ${n}.\n\n${'- Its imports are **updated**, and `index.ts` exports it\n'.repeat(n % 7)}`),
    ];
    const events = Array.from({ length: 2500 }, (_, index) => turn(index + 1)).flat();
    const stored: { seq: number }[] = [];
    for (let at = 0; at < events.length; at += 500) stored.push(...(await agent.send(events.slice(at, at + 500))).data);

    const tab = await browsers.as(team.backend, `sessions/${agent.id}`);
    await inView(tab, 'Moved 2500.');
    expect(await tab.page.locator('main *').count()).toBeLessThan(1000);
    await agent.send(reply('One more.'));
    await inView(tab, 'One more.');

    await tab.press('Bash npm test -- module-2500');
    await tab.press('Show all 30 lines');
    await tab.page.keyboard.press('Home');
    await inView(tab, 'Move module 1');
    await tab.missing('passed 2500');
    await agent.send(say('And the last.'));
    await tab.page.waitForResponse((response) => response.url().endsWith(agent.id));
    await inView(tab, 'Move module 1');
    await tab.press('Jump to latest');
    await inView(tab, 'And the last.');
    await tab.sees('Show less');

    const result = stored[4 * 1249 + 2];
    await tab.open(`sessions/${agent.id}?seq=${result.seq}`);
    await inView(tab, 'Show all 30 lines');
    expect(await tab.page.locator('[data-seq][aria-current]').textContent()).toContain('passed 1250');
    await tab.inspect('sessions-marked');
  }, 120_000);

  it('shows the edits of each harness as a diff', async () => {
    const calls = {
      MultiEdit: { file_path: 'a.ts', edits: [{ old_string: 'old 1', new_string: 'new 1' }] },
      edit: { filePath: 'b.ts', oldString: 'old 2', newString: 'new 2' },
      Edit: { path: 'c.ts', edits: [{ oldText: 'old 3', newText: 'new 3' }] },
      apply_patch: { path: 'd.ts', type: 'update', unified_diff: '@@ -7,1 +7,1 @@\n-old 4\n+new 4\n' },
      patch: { patchText: '*** Begin Patch\n*** Update File: e.ts\n@@\n-old 5\n+new 5\n*** End Patch' },
      write_file: { file_path: 'f.ts', content: 'new 6\n' },
    };
    const { tab } = await opened(...Object.entries(calls).map(([name, input]) => tool(name, input)));
    for (const file of 'abcdef') await tab.press(new RegExp(` ${file}\\.ts \\+1`));
    const lines = (kind: string) => tab.page.locator(`[data-kind=${kind}]`).allTextContents();
    expect(await lines('added')).toEqual([1, 2, 3, 4, 5, 6].map((n) => `+new ${n}`));
    expect(await lines('removed')).toEqual([1, 2, 3, 4, 5].map((n) => `-old ${n}`));
  });

  it('misses and repeats nothing over a cut stream, a hidden tab and an ended sign-in, and tells of a delete', async () => {
    const { agent, tab } = await opened(reply('1'));
    const { page } = tab;
    const shows = async (...expected: string[]) => {
      await page.locator('[data-kind=reply]', { hasText: expected.at(-1) }).waitFor();
      expect(await replies(tab)).toEqual(expected);
    };
    await agent.send(reply('2'));
    await shows('1', '2');

    await page.route(STREAM, (route) => route.abort());
    await page.evaluate('window.stop()');
    await tab.sees('Reconnecting');
    await agent.send(reply('3'), reply('4'));
    await page.unroute(STREAM);
    await shows('1', '2', '3', '4');
    await tab.missing('Reconnecting');

    const hide = () =>
      Promise.all([page.waitForEvent('requestfailed', (one) => STREAM.test(one.url())), setHidden(tab, true)]);
    await hide();
    await agent.send(reply('5'));
    const cookies = await page.context().cookies();
    await page.context().clearCookies();
    await setHidden(tab, false);
    await page.getByRole('alertdialog').or(page.getByRole('dialog')).waitFor();
    await shows('1', '2', '3', '4');
    await page.context().addCookies(cookies);
    await shows('1', '2', '3', '4', '5');

    await team.backend.request('DELETE', agent.path);
    await tab.sees('It may have been deleted');
  });

  it('draws Markdown, also where it is nested past all reason', async () => {
    const usual = '- [x] Sum\n- [ ] Round\n\n3. See README.md and https://shop.example/a\n\n| Net |\n| - |\n| ~~9~~ |';
    const deep = `${'**'.repeat(2000)}Still here${'**'.repeat(2000)}\n\n${'_a*'.repeat(1500)}`;
    const { tab } = await opened(say('Go'), reply(deep), reply(usual));
    const last = tab.page.locator('[data-kind=reply]').filter({ hasText: 'Sum' });

    expect((await last.ariaSnapshot()).match(/checkbox.*|link .*|cell .*|listitem: .*/g)).toEqual([
      'checkbox "Done" [checked] [disabled]',
      'checkbox "To do" [disabled]',
      'link "https://shop.example/a":',
      expect.stringContaining('cell "9"'),
    ]);
    expect(await last.locator('ol').getAttribute('start')).toBe('3');
    expect((await replies(tab))[0]).toMatch(/^Still here/);
  });

  it('runs and fetches nothing that an agent wrote', async () => {
    const asked: unknown[] = [];
    const server = createServer((request, response) => response.end(void asked.push(request.url)));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    try {
      const url = `http://127.0.0.1:${(server.address() as { port: number }).port}`;
      const hostile = [
        '<script>window.ran = 1</script>',
        `<img src="${url}/html.png" onerror="window.ran = 2"><iframe src="${url}/frame"></iframe>`,
        '[press here](javascript:window.ran=3)',
        `![chart](${url}/markdown.png)`,
      ].join('\n\n');
      const thinking = { ...reply(hostile), type: 'agent.thinking' };
      const picture = { type: 'user.message', content: [{ type: 'image', source: { type: 'url', url } }] };
      const { tab } = await opened(
        say(hostile),
        picture,
        thinking,
        tool('Bash', { command: hostile }, hostile),
        reply(hostile),
      );
      await tab.page.locator('[data-kind=reply]').getByText('press here').click();
      await tab.sees('chart (not loaded)');
      await tab.press(/^Bash/);
      await tab.press(/^Thinking/);

      const transcript = tab.page.getByRole('region', { name: 'Transcript' });
      expect(await transcript.locator('script, img, iframe, [onerror], a[href^="javascript" i]').count()).toBe(0);
      expect(await tab.page.evaluate('window.ran')).toBeUndefined();
      expect(asked).toEqual([]);
    } finally {
      server.close();
    }
  });
});
