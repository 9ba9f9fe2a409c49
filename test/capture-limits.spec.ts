// The real hook and uploader against a server that has set limits.
import { readFileSync, writeFileSync } from 'node:fs';
import { afterEach, beforeEach, describe, expect, it, jest } from '@jest/globals';
import { readBacklog, readStatus } from '#libs/client';
import type { Actor } from '../apps/cli/src/demo/actor.js';
import { Agent } from './support/agent.js';
import { Laptop } from './support/laptop.js';
import { Machine } from './support/machine.js';
import { type Member, useWorld } from './support/world.js';

const world = useWorld({ worker: false });
let member: Member;
let laptop: Laptop;

beforeEach(async () => {
  member = await world.newMember();
  laptop = await Laptop.of(member);
  // Straight to the server, with every header of its answers.
  laptop.signInAs(member, world.url);
});
afterEach(async () => {
  jest.restoreAllMocks();
  await Machine.disposeAll();
});

/** Returns what the person was told. */
async function turns(actor: Actor, ...prompts: string[]) {
  const notices: string[] = [];
  for (const prompt of prompts) {
    notices.push(...[(await actor.prompt(prompt)).systemMessage ?? []].flat());
    await actor.reply(`Did: ${prompt}`);
    await laptop.settled();
  }
  return notices;
}

describe('over the rate limit', () => {
  /** Uses up the minute's allowance, and stops the server's clock so many seconds before the next. */
  async function exhaust(seconds: number) {
    const start = world.clock.now().getTime();
    const now = jest.spyOn(world.clock, 'now').mockReturnValue(new Date(start));
    await world.admin.setLimits(member.about.tenant, { key_requests_per_minute: 20 });
    while ((await member.request('GET', '/v1/me')).status !== 429);
    now.mockReturnValue(new Date(start + 60_000 - seconds * 1000));
    return { nextMinute: () => now.mockReturnValue(new Date(start + 60_000)) };
  }

  it('says so once, stays away for as long as it was asked to, and then sends everything', async () => {
    const actor = laptop.actor();
    await turns(actor, 'before');
    const { nextMinute } = await exhaust(60);

    expect(await turns(actor, 'one', 'two', 'three')).toEqual([expect.stringMatching(/over the limit.*sent later/)]);
    expect(world.logs.filter((line) => line.includes('"status":429') && line.includes('/events'))).toHaveLength(1);

    nextMinute();
    const status = readStatus(laptop.spool);
    expect(status.trouble!.retryAt).toBeGreaterThan(Date.now());
    status.trouble!.retryAt = Date.now();
    writeFileSync(laptop.spool.path('status.json'), JSON.stringify(status));
    await actor.end();
    await laptop.settled();

    expect(await laptop.conversation(actor)).toEqual(
      ['before', 'one', 'two', 'three'].flatMap((prompt) => [prompt, `Did: ${prompt}`]),
    );
    expect(readStatus(laptop.spool)).not.toHaveProperty('trouble');
  });

  it('has flush wait for the next minute, but not for ever', async () => {
    const { nextMinute } = await exhaust(1);
    const actor = laptop.actor();
    await turns(actor, 'one');
    expect(await laptop.run('flush')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/Still.*over the limit/),
    });

    const flush = laptop.start('flush');
    await flush.untilPrinted(/Try again in 1 s. Waiting/);
    nextMinute();

    expect(await flush.ended).toMatchObject({ code: 0 });
    expect(await laptop.conversation(actor)).toEqual(['one', 'Did: one']);
  });
});

it('keeps everything while the storage is full, says so once, and sends it when there is room', async () => {
  await Agent.working(member);
  await world.admin.setLimits(member.about.tenant, { storage_bytes: 1 });
  const [first, second] = [laptop.actor(), laptop.actor()];
  await first.start();
  const notices = await turns(first, 'one', 'two');
  await first.end();
  await second.start();
  notices.push(...(await turns(second, 'three', 'four')));

  expect(notices).toEqual([expect.stringMatching(/storage.*sent later/)]);
  expect(await laptop.run('flush')).toMatchObject({ code: 1, stderr: expect.stringContaining('storage') });

  await world.admin.setLimits(member.about.tenant, { storage_bytes: null });
  await second.end();
  await laptop.settled();

  expect(await laptop.conversation(first)).toEqual(['one', 'Did: one', 'two', 'Did: two']);
  expect(await laptop.conversation(second)).toEqual(['three', 'Did: three', 'four', 'Did: four']);
  expect(readBacklog(laptop.spool).events).toBe(0);
  expect(readFileSync(laptop.spool.logPath, 'utf8')).not.toContain('Dropped');
});
