import { beforeAll, expect, it } from '@jest/globals';
import type { Route } from 'playwright-core';
import { describeConsole, newTeam, type Team } from '../../support/console.js';
import { until } from '../../support/until.js';
import { workToday, type Today } from '../../support/web-shop.js';
import { MINUTE, useWorld } from '../../support/world.js';

const world = useWorld({ env: { CARRYOVER_INDEX_DELAY: '1m' } });

describeConsole(world, 'search in the console', (browsers) => {
  let team: Team;
  let today: Today;
  beforeAll(async () => {
    team = await newTeam(world);
    today = await workToday(world, team);
    await world.pass(MINUTE, team.lead);
  });

  it('opens with one key, loses nothing typed meanwhile, and goes to a hit by keyboard', async () => {
    const tab = await browsers.as(team.frontend, 'handoffs');
    const { page } = tab;
    const held: Route[] = [];
    await page.route('**/palette-*.js', (request) => held.push(request));
    await page.keyboard.type('/ref');
    await until('the dialog is asked for', async () => held.length > 0);
    await held[0].continue();
    await page.getByRole('dialog').waitFor();
    await page.keyboard.type('und');

    await tab.sees('All results for “refund”');
    await page.locator('mark').first().waitFor();
    await tab.inspect('search-dialog');
    const options = await page
      .getByRole('option')
      .filter({ has: page.locator('mark') })
      .allInnerTexts();
    expect(new Set(options.map((text) => /^(Memory|Session|Handoff)$/m.exec(text)?.[0]))).toEqual(
      new Set(['Memory', 'Session', 'Handoff']),
    );
    expect((await page.locator('mark').allInnerTexts()).filter((text) => !/^refund/i.test(text))).toEqual([]);
    expect(options.join()).not.toContain('outage');
    const steps = options.findIndex((text) => text.includes('idempotent') && text.includes('Session'));
    for (let step = 0; step <= steps; step++) await page.keyboard.press('ArrowDown');
    await page.keyboard.press('ArrowUp');
    await page.keyboard.press('Enter');
    await page.waitForURL(`**/sessions/${today.webhooks.id}?seq=1`);
  });

  it('leaves a slash in a field alone, gives the focus back, and jumps to a view', async () => {
    const tab = await browsers.as(team.frontend, 'handoffs/new');
    const { keyboard } = tab.page;
    const summary = tab.page.getByLabel('Summary');
    await summary.pressSequentially('src/');
    await keyboard.press('Control+k');
    await tab.sees('Go to');
    await keyboard.press('Escape');
    await tab.page.locator('textarea:focus').waitFor();
    await keyboard.type('cart');
    expect(await summary.inputValue()).toBe('src/cart');

    await keyboard.press('Control+k');
    await keyboard.type('conn');
    await keyboard.press('Enter');
    await tab.page.waitForURL('**/connect');
  });

  it('has a page with filters', async () => {
    const tab = await browsers.as(team.frontend, 'search?q=refund');
    await tab.sees('Make the refund webhook idempotent');
    await tab.inspect('search-page');

    await tab.press('Memory', 'radio');
    await tab.sees('2 results');
    await tab.fill('Search for', '"whole cents"');
    await tab.sees('1 result');
    const href = await tab.page.getByRole('link', { name: /Rounding/ }).getAttribute('href');
    expect(href).toBe(`/w/default/memory/${today.rounding.memory_store_id}/${today.rounding.id}`);
    await tab.page.getByLabel('Person').selectOption({ label: team.lead.about.email });
    await tab.sees('Nothing matches');
  });

  it("offers only the tenant's views to a member of no workspace", async () => {
    const { lead, support } = team;
    await lead.request('DELETE', `/v1/workspaces/${lead.about.workspaceId}/members/${support.about.id}`);
    const tab = await browsers.as(support, '/');
    await tab.sees('You are in no workspace yet');

    await tab.page.keyboard.type('/mem');
    await tab.sees('Go to');
    expect(await tab.page.getByRole('option').allInnerTexts()).toEqual([expect.stringContaining('Members')]);
  });
});
