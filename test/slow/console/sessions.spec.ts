// The list of sessions, and what a member does with one.
import { beforeAll, expect, it } from '@jest/globals';
import { Agent, reply, say, tool } from '../../support/agent.js';
import { describeConsole, newTeam, type Tab, type Team } from '../../support/console.js';
import { mcpOverHttp } from '../../support/mcp.js';
import { Store } from '../../support/memory.js';
import { until } from '../../support/until.js';
import { DAY, useWorld } from '../../support/world.js';

const world = useWorld();

const ROUNDING = 'Fix the rounding of discounts in the cart';
const REFUNDS = 'Retry refunds that the bank timed out';
const BANNER = 'Make the cookie banner usable by keyboard';
const UPGRADE = 'Upgrade the test runner';
const payments = {
  cwd: '/home/dev/payments',
  git: { remote: 'git@git.example:acme/payments.git', root: '/home/dev/payments', branch: 'refund-retries' },
};
const MONEY = '---\npinned: true\n---\n# Money\n\nAmounts are whole cents.\n';

const titles = (tab: Tab) => tab.page.locator('main li a').allTextContents();
const lists = (tab: Tab, expected: string[]) =>
  until(`it lists ${expected.join(', ')}`, async () => (await titles(tab)).join() === expected.join());

describeConsole(world, 'sessions in the console', (browsers) => {
  let team: Team, rounding: Agent, store: Store;

  beforeAll(async () => {
    team = await newTeam(world);
    const { backend, frontend } = team;
    const upgrade = await Agent.finished(backend, UPGRADE, { harness: 'gemini-cli' });
    await world.sql('UPDATE sessions SET created_at = $2 WHERE id = $1', upgrade.id, new Date(Date.now() - DAY));
    store = new Store(backend, upgrade.attachment.project.memory_store_id);
    await store.write('/conventions/money.md', MONEY);
    await Agent.finished(backend, REFUNDS, { harness: 'codex', ...payments });
    const banner = await Agent.working(frontend, BANNER, { harness: 'opencode' });
    await frontend.post(`${banner.path}/share`, { with_user: null });

    rounding = await Agent.start(backend, { model: { id: 'claude-sonnet-4-6' } });
    const edit = {
      file_path: 'src/cart/total.ts',
      old_string: 'export function total(lines) {\n  return sum(lines.map((line) => Math.round(discounted(line))));\n}',
      new_string: 'export function total(lines) {\n  return Math.round(sum(lines.map(discounted)));\n}',
    };
    await rounding.send(
      say(ROUNDING),
      { ...reply('Each line may be rounded before the sum is taken.'), type: 'agent.thinking' },
      tool(
        'Bash',
        { command: 'npm test -- cart' },
        'FAIL src/cart/total.spec.ts\n  Expected: 2697\n  Received: 2698',
        true,
      ),
      tool('Read', { file_path: 'src/cart/total.ts' }, edit.old_string),
      tool('Edit', edit, 'The file has been updated.'),
      tool('Bash', { command: 'npm test -- cart' }, 'Tests: 14 passed'),
      reply(
        'The total was **a cent too high** because each line was rounded.\n\n- `total` now rounds once\n- All 14 tests pass',
      ),
      { type: 'carryover.turn_ended' },
    );
    const { client, call } = await mcpOverHttp(backend);
    const note = { path: '/conventions/money.md', content: 'Round once, on the total.\n', append: true };
    await call('write_memory', { ...note, session_id: rounding.id });
    await client.close();
  });

  it('lists, filters and groups, and keeps that in the address', async () => {
    const tab = await browsers.as(team.backend, 'sessions');
    await lists(tab, [ROUNDING, BANNER, REFUNDS, UPGRADE]);
    expect(await tab.page.locator('main h2').allTextContents()).toEqual(['Today', 'Yesterday']);
    expect(await tab.page.getByRole('radio', { name: 'Everyone’s' }).count()).toBe(0);
    await tab.inspect('sessions-list');

    await tab.page.getByLabel('Grouping').selectOption('harness');
    await tab.page.getByRole('list', { name: 'Gemini CLI' }).getByText(UPGRADE).waitFor();
    await tab.page.getByLabel('State').selectOption('closed');
    await lists(tab, [REFUNDS, UPGRADE]);
    await tab.fill('Filter by title', 'refunds');
    await lists(tab, [REFUNDS]);
    await tab.page.reload();
    await lists(tab, [REFUNDS]);
    await tab.press('Shared', 'radio');
    await tab.press('Clear the filters');
    await tab.press('Shared', 'radio');
    await lists(tab, [BANNER]);
  });

  it('shows a transcript, with its calls folded and its edits as diffs', async () => {
    const tab = await browsers.as(team.backend, `sessions/${rounding.id}`);
    await tab.page.locator('strong', { hasText: 'a cent too high' }).waitFor();
    expect(await tab.page.getByText('Received: 2698').count()).toBe(0);
    await tab.press('Bash npm test -- cart Failed');
    await tab.sees('Received: 2698');
    await tab.press('Edit src/cart/total.ts +1 −1');
    expect(await tab.page.locator('[data-kind=added]').textContent()).toBe(
      '+  return Math.round(sum(lines.map(discounted)));',
    );
    await tab.inspect('sessions-transcript');

    await tab.press('Resume in…');
    await tab.page.getByLabel('Harness', { exact: true }).selectOption('codex');
    await tab.sees(`carryover resume ${rounding.id} --in codex`);
    await tab.inspect('sessions-resume');
    await tab.press('Close');
    await tab.press('Details', 'link');
    await tab.sees('/home/dev/shop');
    await tab.inspect('sessions-details');
  });

  it('shows what a session was told and wrote, and reverts that after a preview', async () => {
    const tab = await browsers.as(team.backend, `sessions/${rounding.id}/told`);
    await tab.page.getByRole('row', { name: /money\.md Changed since .*In its briefing/ }).waitFor();
    await tab.inspect('sessions-told');
    await tab.press('Wrote', 'link');
    await tab.page.getByRole('row', { name: /money\.md Edited/ }).waitFor();
    await tab.inspect('sessions-wrote');

    await tab.press('Revert…');
    await tab.page.locator('[data-kind=removed]', { hasText: 'Round once' }).waitFor();
    await tab.inspect('sessions-revert');
    await tab.press('Revert 1 memory');
    await tab.sees('Reverted.');
    expect((await store.files())['/conventions/money.md']).toBe(MONEY);
  });

  it('shares with a viewer, who may only read, and takes that back while they do', async () => {
    const owner = await browsers.as(team.backend, `sessions/${rounding.id}`);
    await owner.press('Share');
    await owner.page.getByLabel('Share with').selectOption({ label: 'support@acme.example' });
    await owner.press('Share');
    await owner.page.getByRole('list', { name: 'Shared with' }).waitFor();
    await owner.inspect('sessions-share');

    const viewer = await browsers.as(team.support, `sessions/${rounding.id}`);
    await viewer.sees('a cent too high');
    expect(await viewer.page.getByRole('button', { name: /^(Share|Actions for)/ }).count()).toBe(0);
    await owner.press('Stop sharing with support@acme.example');
    await viewer.sees('It may have been deleted');
    await viewer.missing('a cent too high');
  });

  it('renames, closes, archives, unarchives and deletes', async () => {
    const agent = await Agent.working(team.lead, 'Try a new logger');
    const tab = await browsers.as(team.lead, 'sessions?scope=owned');
    await tab.choose('Try a new logger', 'Rename or group');
    await tab.fill('Title', 'Logger');
    await tab.fill('Group', 'Spikes');
    await tab.press('Save');
    await tab.choose('Logger', 'Close');
    await tab.press('Close the session');
    await tab.missing(/^Active$/);
    await tab.choose('Logger', 'Archive');
    await tab.sees('No session matches');
    expect(await agent.read()).toMatchObject({
      title: 'Logger',
      group: 'Spikes',
      state: 'closed',
      status: 'terminated',
    });

    await tab.press('Show archived', 'checkbox');
    await tab.choose('Logger', 'Unarchive');
    await tab.sees('Taken out of the archive.');
    expect((await agent.read()).archived_at).toBeNull();
    await tab.press('Logger', 'link');
    await tab.sees('Done.');
    await tab.choose('Logger', 'Delete');
    await tab.press('Delete');
    await tab.page.waitForURL(/\/sessions$/);
    expect((await team.lead.request('GET', agent.path)).status).toBe(404);
  });
});
