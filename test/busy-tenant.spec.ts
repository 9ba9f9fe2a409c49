import { describe, expect, it } from '@jest/globals';
import { Agent, say } from './support/agent.js';
import { Store } from './support/memory.js';
import { useWorld } from './support/world.js';

const world = useWorld({ worker: false });

/** Thirty requests of a new tenant, which wait for one lock on as many connections as they can get. */
async function stuckTenant(connections: number) {
  const agent = await Agent.start(await world.newMember());
  const gate = await world.holdLock(agent.member, 'session', agent.id);
  const events = [say('Busy.')];
  const requests = Array.from({ length: 30 }, () => agent.member.request('POST', `${agent.path}/events`, { events }));
  await gate.untilBlocked(connections);
  return { agent, gate, requests };
}

describe('tenants whose requests all wait for a lock', () => {
  it('leave a connection for the others, and store exactly what they were told is stored', async () => {
    const neighbour = await world.newMember();
    const stuck = [await stuckTenant(7), await stuckTenant(2)];

    const files = await Store.create(neighbour, { '/a.md': 'Served.' })
      .then((store) => store.files())
      .finally(() => Promise.all(stuck.map(({ gate }) => gate.release())));

    expect(files).toEqual({ '/a.md': 'Served.' });
    for (const { agent, requests } of stuck) {
      const statuses = (await Promise.all(requests)).map(({ status }) => status);
      expect(statuses.filter((status) => status !== 200 && status !== 503)).toEqual([]);
      expect(await agent.events()).toHaveLength(statuses.filter((status) => status === 200).length);
    }
  });
});
