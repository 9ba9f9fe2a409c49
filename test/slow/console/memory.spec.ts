// Reading, editing and resolving memory in a browser.
import { beforeAll, expect, it } from '@jest/globals';
import { Agent } from '../../support/agent.js';
import { describeConsole, newTeam, type Tab, type Team } from '../../support/console.js';
import { mcpOverHttp } from '../../support/mcp.js';
import { useWorld } from '../../support/world.js';

const world = useWorld();

const DISCOUNTS = `---
title: How discounts are applied
tier: procedural
pinned: true
tags: [pricing, checkout]
files: [src/pricing/rules.ts]
commit: 3e5a46f
owner: Checkout team
---

Discounts are applied **before tax**, one line at a time. See [the VAT rules](tax.md) and [[deploy|how to ship it]].

## Order

1. Sale prices
2. Vouchers, the oldest first
3. Loyalty credit

Round each line with \`roundHalfEven\`, never the total. ![Flow](https://images.example/flow.png)
`;
const NOTES = {
  '/pricing/tax.md': '# VAT\n\nRates come from the buyer’s country, after [[discounts]].\n\nBooks are zero-rated.\n',
  '/pricing/old-rounding.md': '# Rounding\n\nRound the total.\n',
  '/pricing/rounding.md':
    '---\nsupersedes: pricing/old-rounding.md\n---\n# Rounding by line\n\nSee [discounts](discounts.md).\n',
  '/ops/deploy.md': '# Deploying the shop\n\nRun `scripts/deploy`.\n',
  '/ops/winter-freeze.md': '---\nexpires: 2020-01-05\n---\n# Winter freeze\n\nNo deploys until January.\n',
  '/conventions.md': '# Conventions\n\nUse pnpm, never npm.\n',
};
const RELEASE = '# Releasing\n\nFreeze main on Monday.\n\nRun the smoke tests on staging.\n\nTag the release.\n';
const SECRET = `ghp_${'a1B2c3'.repeat(6)}`;

describeConsole(world, 'memory in the console', (browsers) => {
  let team: Team;
  let store: string;
  let discounts: string;

  const url = (rest: string, of = store) => `/v1/memory_stores/${of}/${rest}`;
  const write = async (path: string, content: string, of = store) =>
    (await team.frontend.post(url('write', of), { path, content })).memory;
  const read = async ({ id }) => (await team.lead.get(`/v1/memories/${id}`)).content;
  const conflictsOf = ({ id }) => team.lead.list(url(`conflicts?memory_id=${id}`));
  const editor = (tab: Tab) => tab.page.locator('.cm-content');
  const edit = (memory) => browsers.as(team.backend, `memory/${memory.memory_store_id}/${memory.id}/edit`);

  async function addTo(tab: Tab, line: string, words: string) {
    await editor(tab).getByText(line).first().click();
    await tab.page.keyboard.press('End');
    await tab.page.keyboard.insertText(words);
  }

  async function refused(path: string) {
    const memory = await write(path, RELEASE);
    await write(path, RELEASE.replace('Monday', 'Tuesday at noon'));
    const content = `${RELEASE.replace('Monday', 'Friday')}\nTell support.\n`;
    const { body } = await team.backend.request('POST', url('write'), {
      path,
      content,
      base_version_id: memory.memory_version_id,
    });
    return { memory, content, page: `memory/${store}/conflicts/${body.error.details.conflict_id}` };
  }

  beforeAll(async () => {
    team = await newTeam(world);
    const agent = await Agent.working(team.backend, 'Work out the order of discounts');
    const { project } = agent.attachment;
    store = project.memory_store_id;
    for (const [path, content] of Object.entries(NOTES)) await write(path, content);
    const mcp = await mcpOverHttp(team.backend);
    await mcp.call('write_memory', { path: '/pricing/discounts.md', content: DISCOUNTS, session_id: agent.id });
    await mcp.client.close();
    discounts = (await team.lead.list(url('memories?path=/pricing/discounts.md')))[0].id;
    await Agent.working(team.backend, 'Add gift vouchers');
    await team.frontend.post('/v1/handoffs', {
      summary: 'Vouchers stack',
      project_id: project.id,
      files_touched: ['src/pricing/rules.ts'],
    });
  });

  it('shows a page with its facts, marks, links, backlinks and recipients', async () => {
    const tab = await browsers.as(team.backend, `memory/${store}/${discounts}`);
    for (const text of ['Possibly stale', 'Checkout team', 'in a session', 'Rounding by line']) await tab.sees(text);
    await tab.inspect('memory-page');
    expect(await tab.page.innerText('main')).not.toContain('tier:');

    await tab.press('Told to', 'link');
    await tab.sees('Add gift vouchers');
    await tab.inspect('memory-recipients');
    await tab.page.goBack();
    await tab.press('the VAT rules', 'link');
    await tab.press('discounts', 'link');
    await tab.press('how to ship it', 'link');
    await tab.sees('scripts/deploy');
    await tab.press(/^old-rounding/, 'treeitem');
    await tab.sees('replaces it');
    await tab.press(/^winter-freeze/, 'treeitem');
    await tab.sees('It expired');
  });

  it('draws only part of a large tree, which the keyboard and a filter reach all of', async () => {
    const { id } = await team.lead.post('/v1/memory_stores', {
      name: 'incidents',
      description: 'One note for each incident.',
    });
    for (let from = 1000; from < 2100; from += 100) {
      const writes = Array.from({ length: 100 }, (_, at) => ({
        op: 'put',
        path: `/log/${from + at}.md`,
        content: `Incident ${from + at}`,
      }));
      await team.lead.post(url('batch', id), { writes });
    }
    const tab = await browsers.as(team.support, `memory/${id}`);

    await tab.page.getByRole('tree').focus();
    for (const key of ['ArrowRight', 'End', 'ArrowUp', 'Enter']) await tab.page.keyboard.press(key);
    await tab.sees('Incident 2098');
    expect(await tab.page.getByRole('treeitem').count()).toBeLessThan(60);
    await tab.fill('Filter by path or title', 'log 1234');
    await tab.press('1234.md', 'treeitem');
    await tab.sees('Incident 1234');
    expect(await tab.page.getByRole('link', { name: /^(Edit|New memory)$/ }).count()).toBe(0);
  });

  it('merges a save with a newer edit, follows a move, and keeps CRLF', async () => {
    const crlf = (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
    const memory = await write('/ops/windows.md', crlf(RELEASE));
    const tab = await edit(memory);
    await addTo(tab, 'Tag the release', ' Sign it.');
    await tab.page.keyboard.press('Control+s');
    await tab.sees(/^Saved$/);
    const signed = RELEASE.replace('release.', 'release. Sign it.');
    expect(await read(memory)).toBe(crlf(signed));

    await addTo(tab, 'Tag the release', ' Push it.');
    const theirs = signed.replace('Monday', 'Tuesday');
    await team.frontend.post(url(`memories/${memory.id}`), { path: '/ops/moved.md', content: crlf(theirs) });
    await tab.press('Save');
    await tab.sees('merged with a newer edit');
    expect(await read(memory)).toBe(crlf(theirs.replace('Sign it.', 'Sign it. Push it.')));
  });

  it('asks when a save overlaps a newer edit, and holds the draft until that is answered', async () => {
    const memory = await write('/ops/release.md', RELEASE);
    const tab = await edit(memory);
    await addTo(tab, 'Freeze main', ' Ask first.');
    await write('/ops/release.md', RELEASE.replace('Monday', 'Tuesday'));
    await tab.press('Save');
    await tab.sees('Their version');
    await tab.inspect('memory-ask');

    await tab.press('Back to my draft');
    await editor(tab).getByText('Ask first.').waitFor();
    expect(await conflictsOf(memory)).toEqual([]);
    await tab.press('Save');
    await tab.sees('Their version');
    await tab.page.reload();
    await tab.press('Merge the two');
    await tab.press('Take both');
    await tab.press('Save merged text');

    await tab.sees('Linked from');
    expect(await read(memory)).toBe(RELEASE.replace('Monday.', 'Tuesday.\nFreeze main on Monday. Ask first.'));
    expect(await conflictsOf(memory)).toEqual([]);
    await tab.missing('You have a draft');
  });

  it('keeps a draft through refusals, a reload, an ended sign-in, a deletion and an archiving', async () => {
    const { id } = await team.lead.post('/v1/memory_stores', { name: 'runbooks' });
    const memory = await write('/release.md', RELEASE, id);
    const tab = await edit(memory);
    await addTo(tab, 'Tag the release', ` ${SECRET}`);
    await tab.press('Save');
    await tab.sees('holds a secret: line 7');

    await tab.press('runbooks', 'link');
    await tab.press('release.md', 'treeitem');
    await tab.press('Open draft', 'link');
    await editor(tab).waitFor();
    await tab.page.context().clearCookies();
    await tab.press('Save');
    await tab.sees('Your sign-in has ended');
    await browsers.signIn(tab, team.backend);
    await team.lead.request('DELETE', url(`memories/${memory.id}`, id));
    await tab.page.reload();
    await tab.sees('This memory has been deleted');
    await tab.press('Save');
    await tab.press('It is no secret');
    await tab.press('Save anyway');
    await tab.sees('Linked from');
    expect((await team.lead.list(url('memories?view=full', id)))[0].content).toContain(SECRET);

    await tab.press('Edit', 'link');
    await addTo(tab, 'Freeze main', ' Half written');
    await team.lead.post(url('archive', id));
    await tab.press('Save');
    await tab.sees('This store is archived. Your draft');
    await editor(tab).getByText('Half written').waitFor();
  });

  it('makes a memory without overwriting another, then moves, deletes, restores and redacts it', async () => {
    const tab = await browsers.as(team.lead, `memory/${store}`);
    await tab.inspect('memory-store');
    await tab.press('New memory', 'link');
    await tab.fill('Path', 'conventions.md');
    await editor(tab).fill('---\ntags: [payments]\n---\n# Refunds\n\nRefund within 14 days, as [[tax]] allows.\n');
    await tab.press('Save');
    await tab.sees('There is already a memory at /conventions.md');
    await tab.inspect('memory-editor');
    await tab.fill('Path', 'refunds.md');
    await tab.press('Save');
    await tab.choose('Refunds', 'Move or rename');
    await tab.fill('Path', 'pricing/refunds.md');
    await tab.press('Move');
    await tab.sees('/pricing/refunds.md');
    const memory = await write('/pricing/refunds.md', '# Refunds\n\nRefund within 30 days.\n');

    await tab.page.reload();
    await tab.choose('Refunds', 'Delete');
    await tab.press('Delete');
    await tab.sees('This memory was deleted');
    await tab.press('Restore');
    await tab.press('Restore');
    await tab.sees('within 30 days');
    await tab.press('History', 'link');
    await tab.press(/^Edited/, 'link');
    await tab.sees('within 14 days');
    await tab.inspect('memory-history');
    await tab.press('Redact');
    await tab.press('Redact');
    await tab.sees('were redacted on');
    await tab.press(/^Created/, 'link');
    await tab.sees('within 14 days');
    await tab.press('Restore');
    await tab.inspect('memory-restore');
    await tab.press('Restore');
    await tab.sees('Linked from');

    expect(await read(memory)).toContain('within 14 days');
    expect((await team.lead.get(`/v1/memory_versions/${memory.memory_version_id}`)).content).toBeNull();
    await tab.press('Changes', 'link');
    await tab.sees('A redacted version');
    await tab.inspect('memory-changes');
  });

  it('resolves a conflict side by side, and does not undo an edit made meanwhile', async () => {
    const { memory } = await refused('/ops/releasing.md');
    const tab = await browsers.as(team.lead, 'memory');
    await tab.sees('1 open conflict');
    await tab.inspect('memory-stores');
    await tab.press('1 open conflict', 'link');
    await tab.sees('had changed since');
    await tab.inspect('memory-conflicts');
    await tab.press('ops/releasing.md', 'link');
    await tab.page.locator('ins', { hasText: 'Friday' }).waitFor();
    await tab.press('Merge the two');
    await tab.press('Save merged text');
    await tab.sees('Your draft is kept');
    await tab.inspect('memory-conflict');
    await tab.press('Take refused');

    await write(memory.path, RELEASE.replace('Monday', 'Tuesday at noon').replace('release.', 'release. Sign it.'));
    await tab.press('Save merged text');
    await tab.sees('changed again while you were merging');
    await addTo(tab, 'Tag the release', ' Sign it.');
    await tab.press('I have taken it in');
    await tab.press('Save merged text');

    await tab.sees('No open conflicts');
    expect(await read(memory)).toBe(
      `${RELEASE.replace('Monday', 'Friday').replace('release.', 'release. Sign it.')}\nTell support.\n`,
    );
  });

  it('keeps either side of a conflict, but only over the text that was shown', async () => {
    const [kept, replaced] = [await refused('/ops/kept.md'), await refused('/ops/replaced.md')];
    const tab = await browsers.as(team.lead, kept.page);
    await tab.press('Keep current');
    await tab.press('Throw away');
    await tab.sees('Conflict resolved');
    expect([await read(kept.memory), await conflictsOf(kept.memory)]).toEqual([expect.stringContaining('Tuesday'), []]);

    await tab.open(replaced.page);
    await tab.press('Use refused write');
    await write('/ops/replaced.md', 'Releases are continuous now.\n');
    await tab.press('Use it');
    await tab.sees('changed again while you were deciding');
    await tab.sees('continuous');
    await tab.press('Use refused write');
    await tab.press('Use it');
    await tab.sees('Conflict resolved');
    expect(await read(replaced.memory)).toBe(replaced.content);
  });

  it('creates, renames, archives and deletes a store', async () => {
    const tab = await browsers.as(team.backend, 'memory');
    await tab.press('New store');
    await tab.fill('Name', 'drafts');
    await tab.press('Create');
    await tab.sees('No memories yet');
    const id = tab.page.url().split('/').at(-1);
    await tab.choose('drafts', 'Rename');
    await tab.fill('Name', 'research');
    await tab.press('Save');
    await tab.choose('research', 'Archive');
    await tab.press('Archive');
    await tab.sees('Archived, read-only');
    await tab.missing('New memory');
    await tab.choose('research', 'Delete');
    await tab.fill('Type research to go on', 'research');
    await tab.press('Delete');
    await tab.sees('Store deleted');
    expect((await team.lead.request('GET', `/v1/memory_stores/${id}`)).status).toBe(404);
  });
});
