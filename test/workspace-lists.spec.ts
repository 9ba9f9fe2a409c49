// Lists that span a workspace, and what each keeps from whom.
import { expect, it } from '@jest/globals';
import { Agent } from './support/agent.js';
import { Hosted, hostedTeam } from './support/hosted.js';
import { publish } from './support/team.js';
import { MINUTE, useWorld } from './support/world.js';

const world = useWorld();

it('lists the sessions of a revision that the caller may see', async () => {
  const admin = await world.newMember({ role: 'admin' });
  const member = await world.newMember({ beside: admin });
  await Agent.working(member);
  const revision = await publish(admin, { thinking: 'low' });
  const [own] = [await Agent.working(member), await Agent.working(admin)];

  expect(await member.list(`/v1/sessions?workspace_revision_id=${revision}`)).toMatchObject([{ id: own.id }]);
});

it("lists the links of this workspace's stores, with their settings for admins alone", async () => {
  const admin = await world.newMember({ role: 'admin' });
  const member = await world.newMember({ beside: admin });
  const link = (store: string) => admin.post(`/v1/memory_stores/${store}/links`, { kind: 'web', documents: [] });
  const here = [
    await link((await admin.get('/v1/workspaces/default')).memory_store_id),
    await link((await admin.post('/v1/memory_stores', { name: 'guides' })).id),
  ];
  await link((await admin.post('/v1/workspaces', { name: 'other' })).memory_store_id);

  expect(await admin.list('/v1/memory_links')).toMatchObject(here.map(({ id }) => ({ id, settings: { kind: 'web' } })));
  expect(await member.list('/v1/memory_links')).toMatchObject(here.map(({ id }) => ({ id, settings: null })));
});

it('gives the queue and runners of each environment, and names runners only to those who may serve it', async () => {
  const { admin, member } = await hostedTeam(world, [{ use: 'bash', input: { command: 'true' } }]);
  const own = await admin.get('/v1/environments/default');
  const { id } = await admin.post('/v1/environments', { name: 'box', scope: 'organization' });
  const { key } = await admin.post(`/v1/environments/${id}/keys`);
  await fetch(`${world.url}/v1/environments/${id}/work/poll?runner_id=gpu`, {
    headers: { 'x-api-key': key, 'anthropic-worker-id': 'ci-1' },
  });
  await (await Hosted.start(member, 'Go.', { environment_id: id })).event('agent.tool_use');
  const shared = { environment_id: id, queued: 1, running: 0, oldest_queued_at: expect.any(String) };

  expect(await admin.list('/v1/environment_activity')).toMatchObject([
    { ...shared, runners: [{ name: 'ci-1', runner_id: 'gpu' }] },
    { environment_id: own.id, queued: 0, oldest_queued_at: null, runners: [] },
  ]);
  expect(await member.list('/v1/environment_activity')).toMatchObject([
    { ...shared, runners: [{ name: null, runner_id: null }] },
  ]);
  world.clock.advance(MINUTE);
  expect(await member.list('/v1/environment_activity')).toMatchObject([{ runners: [] }]);
});
