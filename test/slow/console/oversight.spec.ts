// Capture health, usage, the audit log and erasure.
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { Agent } from '../../support/agent.js';
import { describeConsole, newTeam, type Tab, type Team } from '../../support/console.js';
import { catalogOf, Hosted } from '../../support/hosted.js';
import { startScriptedModel } from '../../support/scripted-model.js';
import { publish } from '../../support/team.js';
import { DAY, HOUR, MINUTE, useWorld, type Member } from '../../support/world.js';

const world = useWorld({ env: { CARRYOVER_SECRET_KEY: 'a made-up master key', CARRYOVER_EGRESS_ALLOW: '127.0.0.1' } });

const ago = (milliseconds: number) => new Date(Date.now() - milliseconds).toISOString();
const WELL = {
  last_delivery_at: ago(4 * MINUTE),
  waiting_events: 0,
  oldest_waiting_at: null,
  dropped: 0,
  last_drop_at: null,
};

function report(member: Member, name: string, harnesses: object[], trouble: string | null = null) {
  const machine = { id: name, name, client_version: '0.9.2', trouble };
  return member.post('/v1/capture_health', { ...machine, harnesses: harnesses.map((each) => ({ ...WELL, ...each })) });
}

async function download(tab: Tab, name: string, role: 'link' | 'button') {
  const [file] = await Promise.all([tab.page.waitForEvent('download'), tab.press(name, role)]);
  return readFileSync(await file.path(), 'utf8');
}

describeConsole(world, 'oversight', (browsers) => {
  let team: Team;
  let model;
  beforeAll(async () => {
    team = await newTeam(world);
    model = await startScriptedModel(Array(5).fill({ say: 'Done.', inputTokens: 39_990, cachedTokens: 60_000 }));
  });
  afterAll(() => model.close());

  it("says what is wrong on each machine, to an admin of everyone's and to a member of their own", async () => {
    const { lead, backend, frontend } = team;
    await report(lead, 'lead-desktop', [
      { harness: 'claude-code' },
      { harness: 'codex', dropped: 2, last_drop_at: ago(20 * DAY) },
    ]);
    await report(
      backend,
      'backend-laptop',
      [{ harness: 'codex', waiting_events: 214, oldest_waiting_at: ago(3 * HOUR) }],
      'storage',
    );
    await report(frontend, 'frontend-laptop', [{ harness: 'cursor', dropped: 3, last_drop_at: ago(HOUR) }]);

    const tab = await browsers.as(lead, '/tenant/capture');
    await tab.sees('214 events wait on this machine. The tenant’s storage is full.');
    await tab.page.getByRole('region', { name: 'frontend-laptop' }).getByText('carryover doctor').waitFor();
    await tab.page.getByRole('region', { name: 'lead-desktop' }).getByText('Healthy').waitFor();
    await tab.inspect('oversight-capture');
    await tab.press('Only those in trouble', 'checkbox');
    await tab.missing('lead-desktop');

    const own = await browsers.as(backend, '/tenant/capture');
    await own.sees('backend-laptop');
    expect(await own.page.locator('#main h2').allInnerTexts()).toEqual(['backend-laptop']);
  });

  it("divides the tokens by person and model, a deleted session's too", async () => {
    const { lead, backend, frontend } = team;
    const { models, default_model } = catalogOf(model);
    const small = { provider: 'scripted', id: 'claude-haiku-4-5' };
    await publish(lead, {
      models: [...models, { ...models[0], ...small }],
      default_model,
      budget: { tokens_per_day: 500_000 },
    });
    const turns = [
      [12, backend],
      [5, frontend, small],
      [0, backend],
      [0, backend],
      [0, backend, small],
    ] as const;
    for (const [daysAgo, member, choice] of turns) {
      world.clock.advance(-daysAgo * DAY);
      const session = await Hosted.start(member, 'Why does the checkout test fail?', { model: choice });
      await session.event('agent.message');
      await session.idle();
      await member.delete(session.path);
      world.clock.advance(daysAgo * DAY);
    }

    const tab = await browsers.as(lead, 'usage');
    const ranking = async (name: string) =>
      (await tab.page.getByRole('region', { name }).innerText()).split(/\n+/).slice(1);
    await tab.sees('300K of 500K');
    expect(await ranking('By person')).toEqual(['backend@acme.example', '400K', 'frontend@acme.example', '100K']);
    expect(await ranking('By model')).toEqual([
      'scripted/claude-sonnet-4-6',
      '300K',
      'scripted/claude-haiku-4-5',
      '200K',
    ]);
    await tab.inspect('oversight-usage');

    await world.sql(`DELETE FROM token_shares WHERE member_id = $1`, frontend.about.id);
    await tab.open('usage?days=7');
    await tab.sees('Not recorded');
    expect(await ranking('By person')).toEqual(['backend@acme.example', '300K', 'Not recorded', '100K']);
  });

  it('tells the audit log in sentences, filters it, pages and exports it', async () => {
    const { lead, backend } = team;
    for (let count = 0; count < 50; count++)
      await lead.post('/v1/invitations', { email: `hire-${count}@acme.example` });
    await lead.post('/v1/workspaces', { name: 'payments' });
    await lead.post('/v1/workspaces/payments/members', { member: backend.about.id });
    await lead.post('/v1/members/support@acme.example', { role: 'member' });
    await backend.post('/v1/keys', { name: '<b>Release bot</b>', workspace: 'payments' });

    const tab = await browsers.as(lead, '/tenant/audit');
    await tab.sees('Added backend@acme.example to the workspace payments');
    await tab.sees('Changed the role of support@acme.example from viewer to member');
    await tab.inspect('oversight-audit');
    await tab.press('Show more');
    await tab.sees('Created the tenant');
    expect(await tab.page.locator('tbody').innerText()).not.toMatch(/undefined|none|_[0-9a-z]{24}/);

    await tab.page.getByLabel('Topic').selectOption('Keys');
    await tab.page.getByLabel('Actor').selectOption('backend@acme.example');
    await tab.missing('Created the tenant');
    await tab.press('Created an API key “<b>Release bot</b>” for backend@acme.example');
    await tab.page.getByRole('dialog').getByText('payments').waitFor();
    await tab.inspect('oversight-audit-entry');
    await tab.press('Close');
    const lines = (await download(tab, 'Export JSON Lines', 'link')).trim().split('\n');
    expect(lines.map((line) => JSON.parse(line))).toMatchObject([{ action: 'key.create', actor_id: backend.about.id }]);

    await tab.fill('Last day', '2020-01-01');
    await tab.sees('No entry matches');
  });

  it('finds a string, erases it and lifts it, and leaves it in no URL or storage', async () => {
    const { lead, backend } = team;
    const leak = 'made-up-token-4f9c2e71b8';
    const agent = await Agent.finished(backend, `Call the payments sandbox with ${leak}`);
    await lead.post('/v1/invitations', { email: `${leak}@acme.example` });
    const transcript = async () => JSON.stringify(await agent.events());
    const tab = await browsers.as(lead, '/tenant/erasure');
    const urls: string[] = [];
    tab.page.on('request', (request) => urls.push(request.url()));

    await tab.fill('The string', 'short');
    await tab.press('Find it');
    await tab.sees('must have at least 8 characters');
    await tab.fill('The string', `${leak}\n`);
    await tab.press('Find it');
    await tab.sees('Transcript of the session');
    await tab.sees('Cannot be erased');
    await tab.inspect('oversight-erasure');
    expect(await transcript()).toContain(leak);
    const kept = await tab.page.evaluate(
      'JSON.stringify([localStorage, sessionStorage, history.state, location.href])',
    );

    await tab.fill('The string', 'another string');
    await tab.missing('Transcript of the session');
    await tab.fill('The string', leak);
    await tab.press('Erase it');
    expect(await tab.page.getByRole('button', { name: 'Erase for good' }).isDisabled()).toBe(true);
    await tab.fill('Type erase to go on', 'erase');
    await tab.press('Erase for good');
    await tab.sees('Erased and kept out');
    await tab.sees(`${leak.length} characters`);
    await tab.inspect('oversight-erased');
    expect(await transcript()).toContain('sandbox with _ERASED_');
    const saved = await download(tab, 'Download report', 'button');
    expect(JSON.parse(saved).recipients.people).toMatchObject([{ email: backend.about.email }]);
    expect([kept, saved, await tab.page.content(), ...urls].join()).not.toContain(leak);

    await tab.press('Lift');
    await tab.press('Lift');
    await tab.sees('No string is kept out');
    expect(await lead.list('/v1/erasures')).toEqual([]);
  });
});
