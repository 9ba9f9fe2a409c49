import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { FairShares } from './fair-shares.js';

function sharesOf(capacity: number, patienceMs = 60_000) {
  const shares = new FairShares('seat', capacity, patienceMs);
  const served: { tenant: string; amount: number }[] = [];
  const ask = async (tenant: string, amount = 1) => {
    await shares.take(tenant, amount);
    served.push({ tenant, amount });
  };
  return { shares, served, ask, order: () => served.map(({ tenant }) => tenant).join('') };
}

const settle = () => new Promise((resolve) => process.nextTick(resolve));

describe('fair shares', () => {
  it('leave some for a second and a third tenant, and give what comes free to the one that holds least', async () => {
    const { shares, ask, order } = sharesOf(10);
    const asked = 'aaaaaaaabbbcd'.split('').map((tenant) => ask(tenant));
    await settle();
    expect([order(), shares.waiting]).toEqual(['aaaaaaabbc', 3]);

    for (const tenant of 'aaaaaaa') shares.giveBack(tenant);
    await Promise.all(asked);
    expect(order().slice(10)).toBe('dba');
  });

  it('let tenants take turns at a single seat', async () => {
    const { shares, ask, order } = sharesOf(1);
    const asked = 'aaaabb'.split('').map((tenant) => ask(tenant));
    for (let turn = 0; turn < asked.length; turn++) {
      await settle();
      shares.giveBack(order()[turn]);
    }
    expect(order()).toBe('aababa');
  });

  it('refuse one that has waited too long, and serve the one behind it', async () => {
    const { shares, ask } = sharesOf(10, 5);
    await ask('a', 5);

    const outcomes = await Promise.allSettled([ask('b', 8), ask('b', 1)]);

    expect(outcomes).toMatchObject([{ reason: { code: 'dependency_unavailable' } }, { status: 'fulfilled' }]);
    expect([shares.taken, shares.waiting]).toEqual([6, 0]);
  });

  it('never give out more than there is, and serve everyone in the end', async () => {
    const request = fc.tuple(fc.constantFrom('a', 'b', 'c'), fc.integer({ min: 1, max: 8 }));
    const property = fc.asyncProperty(fc.array(request, { maxLength: 30 }), async (requests) => {
      const { shares, served, ask } = sharesOf(8);
      for (const [tenant, amount] of requests) void ask(tenant, amount);
      for (const _ of requests) {
        await settle();
        expect(served.reduce((sum, { amount }) => sum + amount, 0)).toBeLessThanOrEqual(8);
        const { tenant, amount } = served.pop();
        shares.giveBack(tenant, amount);
      }
      expect([shares.taken, shares.waiting]).toEqual([0, 0]);
    });
    await fc.assert(property, { seed: 1, numRuns: 100 });
  });
});
