import { expect, it } from '@jest/globals';
import { Agent } from '../../support/agent.js';
import { describeConsole, newTeam } from '../../support/console.js';
import { teamWithHistory, workToday } from '../../support/web-shop.js';
import { useWorld } from '../../support/world.js';

const world = useWorld({ worker: false });

describeConsole(world, 'Home', (browsers) => {
  it('sums up what the member may see, and charts it by day', async () => {
    const team = await teamWithHistory(world);
    const { baton } = await workToday(world, team);
    const tab = await browsers.as(team.frontend, '/');
    const card = (name: string) => tab.page.getByRole('region', { name });

    await tab.page.getByRole('slider').waitFor();
    await tab.inspect('home');
    expect(await card('Waiting for you').innerText()).toMatch(/checkout copy[^]*partial refunds[^]*new CDN/);
    expect(await card('Who is working on what').innerText()).toMatch(/webhook idempotent\s+Active\s+backend@/);
    expect(await card('Recent memory changes').innerText()).toMatch(/runbooks\/deploy.md\s+Edited by lead@/);
    expect(await card('Open conflicts').innerText()).toContain('runbooks/deploy.md');
    expect(await tab.page.content()).not.toContain('outage');

    await tab.page.getByRole('slider').press('Home');
    await tab.page.keyboard.press('ArrowRight');
    const readout = await tab.page.getByRole('slider').getAttribute('aria-valuetext');
    expect(readout).toMatch(/Sessions 3, Memory changes 5, Handoffs 1$/);
    await tab.press(baton.title, 'link');
    await tab.page.waitForURL(`**/handoffs/${baton.id}`);
  }, 120_000);

  it('gives a new member the commands, and shows their first session arrive', async () => {
    const { backend } = await newTeam(world);
    const tab = await browsers.as(backend);

    await tab.sees(`carryover login ${world.url} --tenant ${backend.about.tenant}`);
    await tab.page.getByLabel('Agent', { exact: true }).selectOption('codex');
    await tab.sees('carryover connect codex');
    await tab.sees('Waiting for your first session');
    await tab.inspect('home-first-run');
    const agent = await Agent.working(backend, 'Explain the checkout to me');

    await tab.sees('Explain the checkout to me');
    const link = tab.page.getByRole('link', { name: 'Open the session' });
    expect(await link.getAttribute('href')).toBe(`/w/default/sessions/${agent.id}`);
    await tab.inspect('home-connected');
    await tab.page.reload();
    await tab.sees('Who is working on what');
  });

  it('is what a viewer gets, and a member who would rather not connect', async () => {
    const { lead, support } = await newTeam(world);
    const [viewer, admin] = [await browsers.as(support, 'connect'), await browsers.as(lead)];

    await viewer.sees('Nothing is waiting.');
    await viewer.inspect('home-empty');
    expect(await viewer.page.getByRole('link', { name: 'New handoff' }).count()).toBe(0);
    await admin.press('Go on to Home');
    await admin.page.reload();
    await admin.sees('Nothing is waiting.');
  });
});
