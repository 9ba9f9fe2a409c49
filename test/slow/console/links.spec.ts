// Links and runners in the console. Every remote is the test's own, on loopback.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { Caller } from '../../support/caller.js';
import { describeConsole, newTeam, type Tab, type Team } from '../../support/console.js';
import { TOKEN, useGitHost } from '../../support/git-host.js';
import { catalogOf, HandRunner, Hosted } from '../../support/hosted.js';
import { startScriptedModel } from '../../support/scripted-model.js';
import { publish } from '../../support/team.js';
import { useWorld } from '../../support/world.js';

const host = useGitHost();
const world = useWorld({ env: { CARRYOVER_SECRET_KEY: 'a made-up master key', GIT_SSL_CAINFO: host.cert } });

const site = createServer(({ url }, response) =>
  response.writeHead(url === '/refunds.md' ? 200 : 404, { 'content-type': 'text/markdown' }).end('# Refunds\n'),
);
beforeAll(() => once(site.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => site.close().closeAllConnections());

async function answer({ page }: Tab, button: string) {
  await page.getByRole('dialog').getByRole('button', { name: button, exact: true }).click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}

describeConsole(world, 'links and runners in the console', (browsers) => {
  let team: Team;
  let store: string;
  const paths = async () => (await team.lead.list(`${store}/memories`)).map(({ path }) => path).sort();

  beforeAll(async () => {
    team = await newTeam(world);
    store = `/v1/memory_stores/${(await team.lead.get('/v1/workspaces/default')).memory_store_id}`;
    await team.lead.request('PUT', '/v1/secrets/notes-token', { value: TOKEN });
  });

  it('links a repository, says why it fails, and shows a run from its start to its end', async () => {
    const repo = host.newRepo();
    const title = repo.url.replace('https://', '');
    repo.push({ 'notes/deploys.md': 'Deploy on weekdays.' });
    const tab = await browsers.as(team.lead, 'links');
    await tab.press('New link');
    await tab.fill('Repository', repo.url);
    await tab.fill('Folder', 'notes');
    await tab.inspect('links-create');
    await answer(tab, 'Create');
    await tab.sees('The remote refused the credentials');
    await tab.inspect('links-failing');

    await tab.choose(title, 'Edit');
    await tab.page.getByLabel('Token').selectOption({ label: 'notes-token' });
    await tab.fill('Run every', '2h');
    await answer(tab, 'Save');
    await tab.sees('Healthy');
    expect(await paths()).toEqual(['/deploys.md']);

    await team.backend.post(`${store}/write`, { path: '/refunds.md', content: 'Refund in cents.' });
    const member = await browsers.as(team.backend, 'links');
    await member.sees('1 change');
    expect(await member.page.innerText('main')).not.toMatch(/localhost|New link/);
    let release!: (value?: unknown) => void;
    const held = new Promise((resolve) => (release = resolve));
    repo.before = () => held;
    await member.press('Sync now');
    await member.sees('Syncing');
    release();
    await member.sees('Synced.');
    expect(repo.files()['notes/refunds.md']).toBe('Refund in cents.');

    await tab.choose(title, 'Pause');
    await tab.sees('Paused');
    expect(await team.lead.list('/v1/memory_links')).toMatchObject([
      { state: 'paused', interval: '2h', settings: { folder: 'notes', token: { secret: 'notes-token' } } },
    ]);
  });

  it('links web documents, lists what it skipped, and deletes the link but not its memories', async () => {
    const origin = `http://127.0.0.1:${(site.address() as AddressInfo).port}`;
    const tab = await browsers.as(team.lead, 'links');
    await tab.press('New link');
    await tab.press('Web documents', 'radio');
    await tab.fill('Documents', `${origin}/refunds.md  /refund policy.md\n\n${origin}/gone.md /gone.md`);
    await answer(tab, 'Create');
    await tab.page.getByText('1 file skipped').click();
    await tab.sees('The remote has nothing at that address');
    await tab.inspect('links-list');

    await tab.choose(`${origin}/refunds.md and 1 more`, 'Delete');
    await answer(tab, 'Delete');
    expect((await team.lead.list('/v1/memory_links')).filter(({ kind }) => kind === 'web')).toEqual([]);
    expect(await paths()).toContain('/web/refund policy.md');
  });

  it('makes an environment and a key that works, shows its runner and work, stops that, and ends the environment', async () => {
    const { lead, backend } = team;
    const call = { use: 'bash', input: { command: 'npm test' } };
    const model = await startScriptedModel([call, call, call]);
    await publish(lead, catalogOf(model));
    await backend.get('/v1/environments/default');
    const tab = await browsers.as(lead, 'runners');
    await tab.press('New environment');
    await tab.fill('Name', 'build-box');
    await tab.fill('Description', 'The CI machine, with Node and Postgres');
    await tab.page.getByLabel('Share with the workspace').check();
    await answer(tab, 'Create');
    await tab.press('New runner key');
    await tab.press('Create key');
    await tab.sees('The key is not shown again');
    await tab.inspect('runners-key');
    const command = await tab.page.getByRole('dialog').locator('pre').innerText();
    const [, url, key, id] =
      /^CARRYOVER_URL=(\S+) \\\nCARRYOVER_API_KEY=(\S+) \\\ncarryover runner --environment (\S+)$/.exec(command)!;
    await answer(tab, 'Done');

    const title = 'Run the checkout tests';
    const session = await Hosted.start(lead, title, { environment_id: id, title });
    const runner = await HandRunner.take(new Caller(url, key), id);
    await fetch(`${url}/v1/environments/${id}/work/poll`, {
      headers: { 'x-api-key': key, 'anthropic-worker-id': 'ci-1-5f3a9c2e' },
    });
    const waiting = await Hosted.start(backend, 'Bump the payment library', { environment_id: id });
    await Promise.all([session, waiting].map((one) => one.event('agent.tool_use')));
    model.close();
    await tab.comeBack();
    await tab.sees('ci-1-5f3a9c2e');
    await tab.sees('1 session running, 1 waiting');
    await tab.sees(title);
    await tab.inspect('runners-environment');
    await runner.beat();

    await tab.press(`Stop ${title}`);
    await answer(tab, 'Stop');
    expect((await runner.beat()).state).toBe('stopping');
    await tab.page.getByRole('navigation', { name: 'Breadcrumb' }).getByRole('link').click();
    await tab.inspect('runners-list');
    await tab.choose('build-box', 'Delete');
    await tab.press('Delete');
    await tab.page.getByRole('dialog').getByRole('alert').waitFor();
    await answer(tab, 'Cancel');

    await tab.choose('build-box', 'Archive');
    await answer(tab, 'Archive');
    await tab.page.getByLabel('Show archived').click();
    await Promise.all([session, waiting].map((one) => one.post('close', {})));
    // Its lease may have run out by now, which stops it too.
    await runner.request('POST', `${runner.path}/stop`, { force: true });
    expect((await lead.list(`/v1/environments/${id}/work`)).filter(({ state }) => state !== 'stopped')).toEqual([]);
    await tab.choose('build-box', 'Delete');
    await answer(tab, 'Delete');
    expect((await lead.request('GET', `/v1/environments/${id}`)).status).toBe(404);
  });
});
