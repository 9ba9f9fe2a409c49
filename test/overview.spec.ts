// What sums work up across sessions: the overview, activity by day, and the chain of a handoff.
import { describe, expect, it } from '@jest/globals';
import { Agent, checkout } from './support/agent.js';
import { Caller } from './support/caller.js';
import { Store } from './support/memory.js';
import { DAY, useWorld, type Member } from './support/world.js';

const world = useWorld({ worker: false });

async function pair(role = 'member') {
  const first = await world.newMember({ role });
  return [first, await world.newMember({ beside: first })];
}

const write = (from: Member, summary: string, to?: Member, more = {}) =>
  from.post('/v1/handoffs', { summary, to_user: to?.about.id, ...more });
const titles = (items: { title: string }[]) => items.map(({ title }) => title);

async function limitedTo(member: Member, scope: string) {
  return new Caller(world.url, (await member.post('/v1/keys', { name: 'narrow', scopes: [scope] })).key);
}

describe('the overview', () => {
  it("neither shows nor counts a colleague's private work, even to an admin", async () => {
    const [admin, colleague] = await pair('admin');
    const read = async () => [await admin.get('/v1/overview'), await admin.get('/v1/overview/activity')];
    const before = await read();
    const agent = await Agent.finished(colleague, 'Private');
    await write(colleague, 'For myself', colleague);
    expect(await read()).toEqual(before);

    await colleague.post(`${agent.path}/share`, { with_user: admin.about.id });
    const [overview, activity] = await read();
    expect(overview).toMatchObject({ has_own_session: false, sessions: [{ id: agent.id }] });
    expect(overview.names).toEqual({ [agent.attachment.project.id]: agent.attachment.project.name });
    expect(activity.sessions.at(-1)).toBe(1);
  });

  it('puts handoffs in person first, and leaves out those that are not waiting', async () => {
    const [me, colleague] = await pair();
    await write(colleague, 'For me', me);
    await write(colleague, 'For anyone');
    await write(me, 'By me, for anyone');
    await Agent.finished(me, 'Ended');
    await Agent.working(me, 'Still at work', checkout({ branch: 'other' }));

    const { handoffs, handoff_count: count } = await me.get('/v1/overview');
    expect([titles(handoffs), count]).toEqual([['For me', 'For anyone', 'Ended'], 3]);
  });

  it("gives each memory's last change and the conflicts, across stores", async () => {
    const member = await world.newMember();
    const [one, two] = [await Store.create(member, { '/a.md': 'a' }), await Store.create(member, { '/b.md': 'b' })];
    await one.write('/a.md', 'again');
    for (const content of '1234567') await two.tryCreate('/b.md', content);

    const overview = await member.get('/v1/overview');
    expect(overview).toMatchObject({
      memory_changes: [{ path: '/a.md', operation: 'modified', content: null }, { path: '/b.md' }],
      conflict_count: 7,
    });
    expect(overview.conflicts).toHaveLength(6);
  });

  it('leaves empty what a key has no scope for', async () => {
    const member = await world.newMember();
    await Agent.finished(member);
    await Store.create(member, { '/a.md': 'a' });
    await write(member, 'Note');
    const seenWith = async (scope: string) => {
      const key = await limitedTo(member, scope);
      const [overview, activity] = [await key.get('/v1/overview'), await key.get('/v1/overview/activity?days=1')];
      return ['sessions', 'memory_changes', 'handoffs'].map((part) => overview[part].length + activity[part][0]);
    };

    expect(await seenWith('memory.read')).toEqual([0, 2, 0]);
    expect(await seenWith('handoff.read')).toEqual([0, 0, 2]);
  });

  it("counts by the days of the caller's time zone", async () => {
    world.clock.advance(DAY - (world.clock.now().getTime() % DAY) + DAY / 2);
    const member = await world.newMember();
    await Store.create(member, { '/noon.md': 'a' });
    world.clock.advance(DAY / 3);
    const changesIn = async (zone: string) =>
      (await member.get(`/v1/overview/activity?days=2&time_zone=${zone}`)).memory_changes;

    expect([await changesIn('UTC'), await changesIn('Asia/Calcutta')]).toEqual([
      [0, 1],
      [1, 0],
    ]);
    expect((await member.request('GET', '/v1/overview/activity?time_zone=Mars')).message).toMatch(
      /must be a time zone/,
    );
    expect((await member.request('GET', '/v1/overview/activity?days=91')).message).toMatch(/1 to 90/);
  });
});

describe("a handoff's chain", () => {
  it('runs both ways from any link, and ends where the caller may not see', async () => {
    const [me, colleague] = await pair();
    const [first, second] = [await Agent.working(me, 'Mine'), await Agent.working(colleague, 'Theirs')];
    const out = await write(me, 'Out', colleague, { from_session_id: first.id });
    await second.accept(out);
    const back = await write(colleague, 'Back', me, { from_session_id: second.id });
    await first.accept(back);
    const chainOf = (caller: Caller, { id }) => caller.get(`/v1/handoffs/${id}/chain`);

    for (const link of [out, back, await first.baton()]) {
      const { handoffs, sessions } = await chainOf(me, link);
      expect([titles(handoffs), titles(sessions)]).toEqual([['Out', 'Back', 'Mine'], ['Mine']]);
    }
    const { handoffs, sessions } = await chainOf(colleague, out);
    expect([titles(handoffs), titles(sessions)]).toEqual([['Out', 'Back'], ['Theirs']]);
    expect((await chainOf(await limitedTo(me, 'handoff.read'), out)).sessions).toEqual([]);
  });
});
