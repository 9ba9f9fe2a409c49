// What every view of the console stands on: signing in, the frame, and getting over the server's absence.
import { gzipSync } from 'node:zlib';
import { expect, it } from '@jest/globals';
import { Agent } from '../../support/agent.js';
import { describeConsole, newTeam } from '../../support/console.js';
import { useWorldWithProvider } from '../../support/identity-provider.js';

const { world, provider } = useWorldWithProvider();

describeConsole(world, 'the console', (browsers) => {
  it('signs a new hire in through the provider, at the address that they were sent, and out again', async () => {
    const [{ lead }, person] = [await newTeam(world), provider.addPerson()];
    await lead.post('/v1/invitations', { email: person.email });
    const tab = await browsers.anyone({ otherHosts: [provider.issuer] });

    await tab.open('/w/default?from=mail');
    await tab.inspect('signed-out');
    await tab.press('Sign in', 'link');
    await tab.page.fill('[name=login]', person.sub);
    await tab.press('Go');

    await tab.sees(person.email);
    expect(tab.page.url()).toBe(`${world.url}/w/default?from=mail`);
    await tab.press(new RegExp(person.email));
    await tab.press('Sign out', 'menuitem');
    await tab.sees('You are signed out');
  });

  it('loads under 250 KB of compressed script for the first view, and then nothing again', async () => {
    const { backend } = await newTeam(world);
    await Agent.working(backend, 'Round the discount');
    const tab = await browsers.anyone();
    const scripts = new Set<string>();
    tab.page.on('request', (request) => request.url().endsWith('.js') && scripts.add(request.url()));

    const { tenant, email: user } = backend.about;
    await tab.page.goto((await world.admin.createLoginLink({ tenant, user }, world.url)).url);
    await tab.sees('Round the discount');
    await tab.page.waitForLoadState('networkidle');
    await tab.sees('Memory changes');
    await tab.settled();

    const sources = await Promise.all([...scripts].map(async (url) => (await fetch(url)).text()));
    const bytes = sources.reduce((sum, script) => sum + gzipSync(script).length, 0);
    expect(bytes).toBeGreaterThan(100_000);
    expect(bytes).toBeLessThan(250_000);
    await tab.page.reload();
    await tab.sees('Round the discount');
    const fetched = `performance.getEntriesByType('resource').filter((one) => one.name.endsWith('.js') && one.transferSize)`;
    expect(await tab.page.evaluate(`${fetched}.length`)).toBe(0);
  });

  it.each(['lead', 'backend', 'support'])(
    'offers %s only views that open, in a tenant with nothing in it',
    async (who) => {
      const tab = await browsers.as((await newTeam(world))[who]);
      const links = tab.page.getByRole('navigation', { name: 'Main' }).getByRole('link');
      const names = await links.allInnerTexts();
      expect(names).toHaveLength({ lead: 15, backend: 9, support: 7 }[who]);

      for (const name of names) {
        await links.filter({ hasText: name }).click();
        await links.and(tab.page.locator('[aria-current=page]')).filter({ hasText: name }).waitFor();
        await tab.settled();
        if (who === 'lead') await tab.inspect(`empty-${name.toLowerCase().replace(' ', '-')}`);
        expect([name, await tab.page.getByRole('alert').allInnerTexts()]).toEqual([name, []]);
        expect(await tab.page.innerText('h1')).not.toMatch(/Not found|went wrong/);
      }
    },
  );

  it('shows the barrier for as long as it is up', async () => {
    const { backend } = await newTeam(world);
    await world.admin.maintenance.set(true);
    const tab = await browsers.as(backend);
    await tab.sees('under maintenance');
    await tab.inspect('maintenance');

    await world.admin.maintenance.set(false);
    await tab.comeBack();
    await tab.missing('under maintenance');
  });

  it('says when the server is away, and catches up when it is back', async () => {
    const { backend, frontend } = await newTeam(world);
    const server = await world.startServer();
    const tab = await browsers.as(backend.via(server), 'handoffs');
    await tab.settled();

    await server.close();
    await tab.comeBack();
    await tab.sees('The server cannot be reached. This page catches up');
    await frontend.post('/v1/handoffs', { summary: 'Left meanwhile' });
    await world.startServer({ env: { CARRYOVER_PORT: new URL(server.url).port } });

    await tab.sees('Left meanwhile');
    await tab.missing('cannot be reached');
  });

  it('keeps the page under an expired sign-in, and goes on once another tab has signed in', async () => {
    const { backend } = await newTeam(world);
    const tab = await browsers.as(backend, 'handoffs/new');
    await tab.page.locator('textarea').first().fill('Half written');

    await world.sql(`UPDATE credentials SET expires_at = '2020-01-01' WHERE kind = 'browser'`);
    await tab.comeBack();
    await tab.sees('Your sign-in has ended');
    await tab.inspect('sign-in-ended');
    await browsers.signIn(tab, backend);

    await tab.missing('Your sign-in has ended');
    expect(await tab.page.locator('textarea').first().inputValue()).toBe('Half written');
  });

  it('opens its menu on a phone by keyboard, and remembers the theme and the workspace', async () => {
    const { lead } = await newTeam(world);
    await lead.post('/v1/workspaces', { name: 'payments' });
    const tab = await browsers.as(lead);
    const { page } = tab;
    await page.setViewportSize({ width: 390, height: 800 });

    for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
    await tab.press(/lead@acme/);
    await tab.press('Dark theme', 'menuitem');
    await tab.press(/^Workspace default/);
    await tab.press('payments', 'menuitem');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    await tab.open('/');

    expect(page.url()).toBe(`${world.url}/w/payments`);
    expect(await page.evaluate('getComputedStyle(document.body).backgroundColor')).toBe('rgb(20, 21, 24)');
  });

  it('says so at an address that leads nowhere', async () => {
    const tab = await browsers.as((await newTeam(world)).backend, 'nothing/here');
    await tab.sees('There is no page at this address');
    await tab.open('/w/secret/sessions');
    await tab.sees('You are in no workspace named secret');
    await tab.inspect('no-workspace');
  });
});
