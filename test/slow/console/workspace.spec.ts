// Workspaces and their settings, as an admin manages them.
import { beforeAll, expect, it } from '@jest/globals';
import { shortId } from '#libs/contract';
import { Agent, checkout } from '../../support/agent.js';
import { describeConsole, newTeam, type Tab, type Team } from '../../support/console.js';
import { publish } from '../../support/team.js';
import { useWorld } from '../../support/world.js';

const world = useWorld({ env: { CARRYOVER_SECRET_KEY: 'a made-up master key' } });

const HEAD = 'schema_version: 1\n';
const SONNET = { provider: 'anthropic', id: 'claude-sonnet-4-6' };
const MODELS = {
  models: [
    { ...SONNET, protocol: 'anthropic', api_key: { secret: 'anthropic' } },
    { provider: 'local', id: 'qwen3', protocol: 'openai', base_url: 'https://llm.example/v1', api_key: 'none' },
  ],
  default_model: SONNET,
};

const activeOf = ({ lead }: Team) => lead.get('/v1/workspaces/default/revisions/active');
const editorOf = ({ page }: Tab) => page.getByRole('textbox', { name: 'Descriptor as YAML' });
const closed = ({ page }: Tab) => page.getByRole('dialog').waitFor({ state: 'detached' });

async function answer(tab: Tab, button: string) {
  await tab.page.getByRole('dialog').getByRole('button', { name: button, exact: true }).click();
  await closed(tab);
}

async function type(tab: Tab, text: string) {
  await editorOf(tab).click();
  await tab.page.keyboard.press('ControlOrMeta+a');
  // Typing over coloured text has Chromium try an inline style of its own, which the policy refuses.
  await tab.page.keyboard.press('Backspace');
  await tab.page.keyboard.insertText(text);
}

describeConsole(world, 'workspaces in the console', (browsers) => {
  let team: Team;
  let first: string;

  beforeAll(async () => {
    team = await newTeam(world);
    const { lead, backend } = team;
    first = await publish(lead, { capture: { remotes: ['git.example/acme/*'] }, ...MODELS });
    await Agent.working(lead, 'Round the discount to whole cents');
    const { cwd, git } = checkout({ root: '/home/dev/payments' });
    await Agent.working(backend, 'Retry refunds that time out', {
      cwd,
      git: { ...git, remote: 'git@git.example:acme/payments.git' },
    });
    await publish(lead, {
      capture: { remotes: ['git.example/acme/*'], exclude: ['git.example/acme/payroll'] },
      ...MODELS,
      requires: [
        { name: 'catalog', type: 'http', url: `${world.url}/schemas/workspace-v1.json`, bearer: { secret: 'catalog' } },
      ],
    });
  });

  it('publishes a revision, after naming the lines of a wrong one, and keeps the draft meanwhile', async () => {
    const fresh = await newTeam(world);
    const tab = await browsers.as(fresh.lead, 'settings');
    await tab.sees('Take the # off what you need');
    await tab.inspect('workspace-starter');

    await type(tab, `${HEAD}retension: {}\ncapture:\n  without_remote: no\n`);
    await tab.sees('2 problems');
    expect(await tab.page.getByRole('list', { name: 'Problems' }).getByRole('listitem').allInnerTexts()).toEqual([
      'Line 2, column 1\nunknown key "retension". Did you mean retention?',
      'Line 4, column 19\ncapture.without_remote: must be true or false',
    ]);
    expect(await tab.page.getByRole('button', { name: 'Review and publish' }).isDisabled()).toBe(true);
    await tab.inspect('workspace-problems');
    await tab.page.reload();
    await tab.sees('2 problems');

    await type(tab, `${HEAD}stores:\n  - memory_store_id: memstore_4x34f1paawrkr3485m18n6vv\n`);
    await tab.press('Review and publish');
    await answer(tab, 'Publish');
    await tab.sees('stores.0.memory_store_id: is not a store of this workspace');

    await type(
      tab,
      `${HEAD}retention: { sessions: 180d }\nrequires:\n  - { name: warehouse, type: postgres, url: { secret: warehouse } }\n`,
    );
    await tab.sees('Valid, with 2 changes');
    await tab.page.keyboard.press('ControlOrMeta+s');
    await tab.sees('It names secrets that are not set: warehouse');
    await tab.inspect('workspace-publish');
    await answer(tab, 'Publish');

    const { id, descriptor } = await activeOf(fresh);
    expect(descriptor).toMatchObject({ retention: { sessions: '180d' }, requires: [{ name: 'warehouse' }] });
    await tab.sees(`Revision ${shortId(id)} became active`);
    await tab.missing(/^Draft$/);
  });

  it('does not publish over a revision that it has not shown, and merges that into the draft', async () => {
    const fresh = await newTeam(world);
    const rest = { capture: { tool_output: false } };
    await publish(fresh.lead, { thinking: 'low', ...rest });
    const tab = await browsers.as(fresh.lead, 'settings');
    await type(tab, `${HEAD}thinking: high\ncapture:\n  tool_output: false\n`);
    await tab.press('Review and publish');
    const theirs = await publish(fresh.lead, { thinking: 'low', ...rest, retention: { sessions: '90d' } });
    await answer(tab, 'Publish');

    await tab.sees('Published since you began');
    expect((await activeOf(fresh)).id).toBe(theirs);
    expect(await tab.page.getByRole('group', { name: 'Changes' }).innerText()).toContain('sessions: 90d');
    await tab.inspect('workspace-clash');
    await tab.press('Merge into my draft');
    await tab.press('Review and publish');
    await answer(tab, 'Publish');

    expect((await activeOf(fresh)).descriptor).toEqual({
      schema_version: 1,
      thinking: 'high',
      ...rest,
      retention: { sessions: '90d' },
    });
  });

  it('says what is not ready, and is ready once the secret is set', async () => {
    const tab = await browsers.as(team.lead, 'settings/readiness');
    await tab.sees('The secret that it names is not set');
    await tab.sees('anthropic is not set');
    await tab.inspect('workspace-readiness');

    await tab.press('Secrets', 'link');
    await tab.press('Set catalog');
    await tab.fill('Value', ' made-up-value\n');
    await tab.inspect('workspace-secret-dialog');
    await answer(tab, 'Save');
    await tab.press('New secret');
    await tab.fill('Name', 'old-token');
    await tab.fill('Value', 'another');
    await answer(tab, 'Save');
    await tab.sees('Not used by the active revision');
    await tab.inspect('workspace-secrets');
    await tab.choose('old-token', 'Delete');
    await answer(tab, 'Delete');
    expect((await team.lead.list('/v1/secrets')).map(({ name }) => name)).toEqual(['catalog']);
    expect(await tab.page.content()).not.toContain('made-up-value');

    await tab.press('Readiness', 'link');
    await tab.press('Check again');
    await tab.sees('No check fails');
    await tab.press('Prewarm');
    await tab.sees('A worker will run the checks');
  });

  it('shows who pins a revision, and rolls back to it only from the one that it has shown', async () => {
    const tab = await browsers.as(team.lead, 'settings/revisions');
    await tab.sees('Changed capture, requires');
    await tab.inspect('workspace-revisions');
    await tab.press('Changed capture, default_model, models', 'link');
    await tab.sees('2 sessions can resume on it, including 1 not shared with you');
    await tab.sees('Round the discount');
    await tab.inspect('workspace-revision');
    await tab.page.getByLabel('Show everyone’s').click();
    await tab.sees('Retry refunds');

    await tab.press('Roll back to this');
    await tab.inspect('workspace-rollback');
    const theirs = await publish(team.lead, { thinking: 'medium' });
    await tab.press('Roll back');
    await tab.sees('Someone has published meanwhile');
    await tab.sees('thinking: medium');
    expect((await activeOf(team)).id).toBe(theirs);
    await answer(tab, 'Roll back');
    expect((await activeOf(team)).id).toBe(first);
  });

  it('renames a project, and gives it another remote', async () => {
    const tab = await browsers.as(team.lead, 'settings/projects');
    await tab.choose('shop', 'Rename');
    await tab.fill('Name', 'storefront');
    await answer(tab, 'Rename');
    await tab.choose('storefront', 'Add a remote');
    await tab.fill('Remote', 'git@git.example:acme/storefront.git');
    await answer(tab, 'Add');
    await tab.sees('git.example/acme/storefront');
    await tab.inspect('workspace-projects');
    expect(await team.lead.list('/v1/projects?project=storefront')).toMatchObject([
      { added_remotes: ['git.example/acme/storefront'] },
    ]);
  });

  it('takes a workspace from its creation to its purge, while the admin is in it and outside it', async () => {
    const { lead, backend } = team;
    const tab = await browsers.as(lead, '/tenant/workspaces');
    await tab.press('New workspace');
    await tab.fill('Name', 'Payments');
    await tab.fill('Remote patterns', 'git@git.example:acme/pay*\n\n');
    await tab.press('Create');
    await tab.sees('must be 1 to 63 lower-case');
    await tab.inspect('workspace-create');
    await tab.fill('Name', 'payments');
    await answer(tab, 'Create');
    const { id, remotes } = await lead.get('/v1/workspaces/payments');
    expect(remotes).toEqual(['git.example/acme/pay*']);

    await tab.press('Add member');
    await tab.page.getByRole('combobox').selectOption({ label: backend.about.email });
    await answer(tab, 'Add');
    await tab.press('Open its settings', 'link');
    await tab.sees('What the workspace payments records');
    await lead.post(`/v1/workspaces/${id}`, { name: 'pay' });
    await tab.comeBack();
    await tab.page.waitForURL('**/w/pay/settings');

    await tab.open(`/tenant/workspaces/${id}`);
    await tab.press(`Remove ${lead.about.email}`);
    await answer(tab, 'Leave');
    await tab.sees('You are not in this workspace');
    await tab.sees(backend.about.email);
    await tab.inspect('workspace-outside');
    await tab.press('Edit');
    await tab.fill('Name', 'billing');
    await answer(tab, 'Save');
    await tab.press('Join');
    await tab.press('Open its settings', 'link');
    await tab.sees('What the workspace billing records');

    await lead.post('/v1/workspaces', {
      name: 'mobile',
      remotes: ['git.example/acme/ios', 'git.example/acme/android'],
    });
    await tab.press('Workspaces', 'link');
    await tab.choose('billing', 'Remove');
    await answer(tab, 'Remove');
    await tab.page.getByRole('button', { name: /^Workspace default/ }).waitFor();
    await tab.inspect('workspace-list');
    await tab.choose('billing', 'Restore');
    await tab.missing('until they are purged');
    await tab.choose('billing', 'Remove');
    await answer(tab, 'Remove');
    await tab.sees('until they are purged');
    await tab.choose('billing', 'Purge');
    await tab.fill('Type billing to go on', 'billing');
    await answer(tab, 'Purge');
    await tab.choose('mobile', 'Make default');
    await tab.sees('“default” will stand for mobile');
    await answer(tab, 'Make default');

    expect(await lead.list('/v1/workspaces?scope=all&include_removed=true')).toMatchObject([
      { name: 'default', is_default: false },
      { name: 'mobile', is_default: true },
    ]);
  });

  it('counts what retention would delete, and deletes it after asking', async () => {
    const { lead } = await newTeam(world);
    const old = await Agent.finished(lead, 'Tidy the cart');
    await publish(lead, { retention: { sessions: '30d', memory_versions: '365d' } });
    await world.sql(`UPDATE sessions SET created_at = '2020-01-01', updated_at = '2020-01-01' WHERE id = '${old.id}'`);
    await world.sql(`DELETE FROM handoffs WHERE tenant_id = '${lead.about.tenantId}'`);
    const tab = await browsers.as(lead, 'settings/retention');
    await tab.sees('Keeps for 30 days');
    await tab.inspect('workspace-retention');

    await tab.press('Run now');
    await tab.sees('This deletes 1 session for good');
    expect((await lead.request('GET', old.path)).status).toBe(200);
    await answer(tab, 'Delete');
    expect((await lead.request('GET', old.path)).status).toBeGreaterThanOrEqual(404);
  });
});
