import { describe, expect, it } from '@jest/globals';
import { Store, useMemoryServices } from './support/memory.js';
import { useWorld } from './support/world.js';

const world = useWorld({ worker: false });
const services = useMemoryServices(world);

const note = (fields: string, body = 'text') => `---\n${fields.replaceAll('; ', '\n')}\n---\n${body}`;

describe('the memories for a briefing', () => {
  const brief = (stores: Store[], options: { branch?: string | null; limit: number }) =>
    services.db.inTenant(stores[0].member.about.tenantId, (tx) =>
      services.briefing.listForBriefing(
        tx,
        stores.map(({ id }) => id),
        options,
      ),
    );

  it('come pinned first, then by tier, branch, store and recency, with the working notes of other branches last', async () => {
    const member = await world.newMember();
    const [own, shared] = [await Store.create(member), await Store.create(member)];
    const bestFirst: [Store, string][] = [
      [shared, note('pinned: true; tier: episodic')],
      [shared, note('tier: working; branch: fix-auth')],
      [own, note('tier: working')],
      [own, note('tier: procedural')],
      [own, note('branch: fix-auth')],
      [own, 'newer'],
      [own, 'older'],
      [shared, 'shared'],
      [own, note('branch: billing')],
      [own, note('tier: episodic')],
      [own, note('tier: working; branch: billing')],
    ];
    for (const index of [0, 1, 2, 3, 4, 6, 5, 7, 8, 9, 10]) {
      world.clock.advance(1000);
      await bestFirst[index][0].write(`/${index}.md`, bestFirst[index][1]);
    }

    for (const limit of [1, 6, 50]) {
      const { total, memories } = await brief([own, shared], { branch: 'fix-auth', limit });
      expect(total).toBe(11);
      expect(memories.map(({ content }) => content)).toEqual(bestFirst.slice(0, limit).map(([, content]) => content));
    }
    const detached = await brief([own, shared], { branch: null, limit: 50 });
    expect(detached.memories.slice(-2).map(({ path }) => path)).toEqual(['/10.md', '/1.md']);
  });

  it('leave out what has expired, and the content of what could never fit', async () => {
    const member = await world.newMember();
    const store = await Store.create(member, {
      '/gone.md': note('pinned: true; expires: 2020-01-01'),
      '/long.md': note('title: Long; expires: 2999-01-01', 'x'.repeat(10_000)),
    });

    expect(await brief([store], { limit: 10 })).toMatchObject({
      total: 1,
      memories: [
        { path: '/long.md', title: 'Long', content: null, storeId: store.id, authorEmail: member.about.email },
      ],
    });
  });
});
