// Members, invitations, groups, keys and the identity provider, as an admin and a member meet them.
import { beforeAll, expect, it } from '@jest/globals';
import { Agent } from '../../support/agent.js';
import { Caller } from '../../support/caller.js';
import { describeConsole, newTeam, type Team } from '../../support/console.js';
import { useProvider } from '../../support/identity-provider.js';
import { until } from '../../support/until.js';
import { DAY, useWorld } from '../../support/world.js';

const provider = useProvider();
const world = useWorld({ env: { CARRYOVER_SECRET_KEY: 'a made-up master key', CARRYOVER_EGRESS_ALLOW: '127.0.0.1' } });

const namesOf = ({ workspaces }) => workspaces.map(({ name }) => name);

describeConsole(world, 'the team', (browsers) => {
  let team: Team;
  const member = (name: string) => team.lead.get(`/v1/members/${name}`);

  beforeAll(async () => {
    team = await newTeam(world);
    const { lead, backend } = team;
    await lead.post('/v1/workspaces', { name: 'payments' });
    await lead.post('/v1/workspaces/payments/members', { member: backend.about.id });
    await lead.post('/v1/service_accounts', { name: 'ci', workspaces: ['default', 'payments'] });
    await lead.post('/v1/invitations', { email: 'design@acme.example', role: 'viewer' });
    await lead.post('/v1/group_rules', { group: 'payments-team', workspaces: ['payments'] });
    await backend.post('/v1/keys', { name: 'Release notes bot', scopes: ['memory.read'] });
  });

  it('has a role and workspaces changed, and a member deactivated and brought back', async () => {
    const { lead, frontend } = team;
    const { email } = frontend.about;
    const tab = await browsers.as(lead, '/tenant/members');
    await tab.sees('Service account');
    await tab.inspect('team-members');

    await tab.choose(email, 'Change role');
    await tab.press(/^Admin/, 'radio');
    await tab.inspect('team-role');
    await tab.press('Change role');
    await tab.missing('Change the role of');
    await tab.choose(email, 'Change workspaces');
    await tab.press('payments', 'checkbox');
    await tab.press('default', 'checkbox');
    await tab.press('Save');
    await tab.missing('Workspaces of');
    expect(await member(email)).toMatchObject({ role: 'admin', workspaces: [{ name: 'payments' }] });

    await tab.choose(email, 'Deactivate');
    await tab.inspect('team-deactivate');
    await tab.press('Deactivate');
    await tab.sees('is deactivated');
    expect((await frontend.request('GET', '/v1/me')).status).toBe(401);

    await tab.choose(lead.about.email, 'Deactivate');
    await tab.press('Deactivate');
    await tab.page.getByRole('dialog').getByRole('alert').getByText(/admin/).waitFor();
    await tab.press('Cancel');

    await tab.press('Deactivated', 'radio');
    await tab.choose(email, 'Reactivate');
    await tab.sees('No deactivated member matches');
    expect((await member(email)).status).toBe('active');

    await tab.press('Add service account');
    await tab.fill('Name', 'nightly');
    await tab.press(/^Viewer/, 'radio');
    await tab.press('Add account');
    await tab.sees('Create its key');
    expect(await member('nightly')).toMatchObject({ kind: 'service', role: 'viewer' });
  });

  it("saves no member's workspaces while the list to choose from is missing", async () => {
    const tab = await browsers.as(team.lead, '/tenant/members');
    const held = [];
    await tab.page.route(/\/v1\/workspaces\?/, (request) => held.push(request));
    await tab.choose(team.backend.about.email, 'Change workspaces');
    const save = tab.page.getByRole('button', { name: 'Save' });
    expect(await save.isDisabled()).toBe(true);

    await until('the list is asked for', () => held.length > 0);
    await tab.page.unroute(/\/v1\/workspaces\?/);
    await save.click();
    await tab.missing('Workspaces of');
    expect(namesOf(await member(team.backend.about.email))).toEqual(['default', 'payments']);
  });

  it('names the workspace in the command for a member of several, and the one called default by its id', async () => {
    const { lead } = await newTeam(world);
    await lead.post('/v1/workspaces', { name: 'billing' });
    const agent = await Agent.working(lead);
    const tab = await browsers.as(lead, `sessions/${agent.id}`);
    await tab.press('Resume in…');

    const { workspace_id: id } = await agent.read();
    await tab.sees(`carryover resume ${agent.id} --in claude-code --workspace ${id}`);
  });

  it('lets people in by invitation and by rule, and takes each back', async () => {
    const { lead } = team;
    const tab = await browsers.as(lead, '/tenant/members/invitations');
    await tab.press('Invite someone');
    await tab.fill('Email', 'mobile');
    await tab.press('payments', 'checkbox');
    await tab.press('Invite');
    await tab.sees('must be an email address');
    await tab.inspect('team-invite');
    await tab.fill('Email', ' Mobile@acme.example ');
    await tab.press('Invite');
    await tab.sees(`carryover login ${world.url} --tenant ${lead.about.tenant}`);
    await tab.press('Done');
    await tab.sees('default, payments');
    await tab.inspect('team-invitations');
    await tab.choose('design@acme.example', 'Revoke');
    await tab.press('Revoke');
    await tab.missing('design@acme.example');
    const invitations = await lead.list('/v1/invitations');
    expect(invitations.map((one) => [one.email, one.role, namesOf(one)])).toEqual([
      ['mobile@acme.example', 'member', ['default', 'payments']],
    ]);

    await tab.press('Groups', 'link');
    await tab.press('Add a rule');
    await tab.press('An email domain', 'radio');
    await tab.fill('Domain', '@acme.example');
    await tab.press(/^Viewer/, 'radio');
    await tab.press('Add rule');
    await tab.page.getByLabel('Remove the rule for @acme.example').waitFor();
    await tab.inspect('team-groups');
    await tab.press('Remove the rule for payments-team');
    await tab.press('Remove rule');
    await tab.missing('payments-team');
    expect(await lead.list('/v1/group_rules')).toMatchObject([{ email_domain: 'acme.example', role: 'viewer' }]);
  });

  it("shows a service account's limited key once, and revokes it", async () => {
    const tab = await browsers.as(team.lead, '/tenant/keys?owner=all');
    await tab.press('Create a key');
    await tab.fill('Name', 'Deploy pipeline');
    await tab.page.getByLabel('For', { exact: true }).selectOption({ label: 'Service account ci' });
    await tab.page.getByRole('combobox', { name: 'Workspace' }).selectOption({ label: 'payments' });
    await tab.press('Chosen scopes', 'radio');
    await tab.press('Create key');
    await tab.sees('Choose at least one scope');
    expect(await tab.page.getByText('key.manage').count()).toBe(0);
    await tab.press(/memory\.write/, 'checkbox');
    await tab.inspect('team-create-key');
    await tab.press('Create key');
    await tab.sees('shown only this once');
    await tab.inspect('team-secret');
    const ci = new Caller(world.url, await tab.page.locator('pre').innerText());
    await tab.press('Done');

    const me = await ci.get('/v1/me');
    expect([me.member.email, namesOf(me), me.permissions]).toEqual([
      'ci@service.invalid',
      ['payments'],
      ['memory.read', 'memory.write'],
    ]);
    expect(Math.round((Date.parse(me.expires_at) - Date.now()) / DAY)).toBe(90);
    await tab.sees('memory.write in payments');
    expect(await tab.page.content()).not.toContain(ci.key);
    await tab.inspect('team-keys');

    await tab.press('Revoke Deploy pipeline of ci');
    await tab.press('Revoke');
    await tab.missing('Deploy pipeline');
    expect((await ci.request('GET', '/v1/me')).status).toBe(401);
  });

  it('offers a member the list and their own keys, and nothing of an admin', async () => {
    const tab = await browsers.as(team.backend, '/tenant/members');
    await tab.sees('support@acme.example');
    expect(await tab.page.locator('#main').getByRole('button').count()).toBe(0);

    await tab.open('/tenant/keys');
    await tab.sees('Release notes bot');
    expect(await tab.page.locator('tbody tr').count()).toBe(3);
    await tab.open('/tenant/sign-in');
    await tab.sees('needs the permission tenant.administer');
  });

  it('connects a provider, shortens sign-ins, and warns before it locks everyone out', async () => {
    const { lead } = team;
    const client = await provider.register(world.url, lead.about.tenant);
    const tab = await browsers.as(lead, '/tenant/sign-in');
    await tab.sees(`/auth/callback/${lead.about.tenant}`);
    await tab.press('Connect your own');
    await tab.fill('Issuer', client.issuer);
    await tab.fill('Client id', client.client_id);
    await tab.fill('Client secret', client.client_secret);
    await tab.inspect('team-set-provider');
    await tab.press('Save provider');
    await tab.sees('This tenant’s own provider');
    expect((await lead.get('/v1/identity_provider')).own).toMatchObject({
      issuer: client.issuer,
      has_client_secret: true,
    });

    await tab.press('Change lifetime');
    await tab.page.getByLabel('Lifetime', { exact: true }).selectOption('8 hours');
    await tab.sees('more than 8 hours old ends at once');
    await tab.press('Save');
    await tab.sees('signed in for 8 hours');
    expect((await lead.get('/v1/tenant')).sign_in_lifetime_seconds).toBe(8 * 3600);
    await tab.inspect('team-provider');

    await tab.press('Remove');
    await tab.sees('nobody can sign in again');
    await tab.fill(`Type ${lead.about.tenant} to go on`, lead.about.tenant);
    await tab.press('Remove provider');
    await tab.sees('No provider');
    expect((await lead.get('/v1/identity_provider')).source).toBe('none');
  });
});
