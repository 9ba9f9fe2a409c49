// Sessions and handoffs are filed by who may read them. No worker runs here but where a test starts one.
import { describe, expect, it } from '@jest/globals';
import { ERASED } from '#libs/contract';
import { Agent, say } from './support/agent.js';
import { mcpOverHttp } from './support/mcp.js';
import { until } from './support/until.js';
import { DAY, MINUTE, useWorld, type Member } from './support/world.js';

const world = useWorld({
  worker: false,
  env: { CARRYOVER_SECRET_KEY: 'a made-up master key', CARRYOVER_INDEX_DELAY: '1m' },
});

async function newTeam() {
  const ann = await world.newMember({ role: 'admin' });
  return [ann, await world.newMember({ beside: ann }), await world.newMember({ beside: ann })];
}

async function withWorker<Result>(work: () => Promise<Result>) {
  const worker = await world.startServer({ worker: true });
  return work().finally(worker.close);
}

const settle = (member: Member) => withWorker(() => world.pass(MINUTE, member));

/** Ties may come in either order. */
async function seenBy(member: Member, query = '') {
  const { data, explain } = await member.get(`/v1/search?q=otter&explain=true&${query}`);
  return { explain, hits: data.toSorted((a, b) => a.id.localeCompare(b.id)) };
}

const idsFor = async (member: Member, query: string) => (await seenBy(member, query)).hits.map(({ id }) => id);

const share = (agent: Agent, reader: Member | null, verb = 'share') =>
  agent.member.post(`${agent.path}/${verb}`, { with_user: reader?.about.id ?? null });
const unshare = (agent: Agent, reader: Member | null) => share(agent, reader, 'unshare');

/** The last part of each collection's id, once for each of the subject's documents there. */
async function filedUnder(subjectId: string) {
  const rows = await world.sql(
    `SELECT regexp_replace(c.id, '^[^/]+/[^/]+/', '') AS reader FROM search_documents d
       JOIN search_collections c ON c.key = d.collection_key WHERE subject_id = $1 ORDER BY c.id COLLATE "C"`,
    subjectId,
  );
  return rows.map(({ reader }) => reader);
}

const holdCollections = ({ about }: Member) =>
  world.hold('SELECT FROM search_collections WHERE tenant_id = $1 FOR UPDATE', about.tenantId);

/** These members find the subject at once, and the job then changes nobody's hits, scores or counts. */
async function expectFinders(team: Member[], subjectId: string, finders: Member[], query: string) {
  const look = () => Promise.all(team.map((member) => seenBy(member, query)));
  const atOnce = await look();
  expect(atOnce.map(({ hits }) => hits.filter(({ id }) => id === subjectId).length)).toEqual(
    team.map((member) => Number(finders.includes(member))),
  );
  await settle(team[0]);
  expect(await look()).toEqual(atOnce);
}

describe('a change of readers', () => {
  it('holds for a session at once, and its job only moves the documents', async () => {
    const [ann, bob, cat] = await newTeam();
    const agent = await Agent.working(ann, 'Feed the otter');
    await agent.turn('Wash the otter');
    await ann.post(agent.path, { title: 'Otter' });
    for (const member of [ann, bob, cat]) await Agent.working(member, 'Count each otter and heron');
    await settle(ann);

    const steps: [() => Promise<unknown>, Member[], Member[] | 'all'][] = [
      [() => share(agent, bob), [ann, bob], [ann, bob]],
      [() => share(agent, null), [ann, bob, cat], 'all'],
      [() => unshare(agent, null), [ann, bob], [ann, bob]],
      [() => unshare(agent, bob), [ann], [ann]],
    ];
    for (const [change, finders, readers] of steps) {
      await change();
      await expectFinders([ann, bob, cat], agent.id, finders, 'type=session');
      const names = readers === 'all' ? [readers] : readers.map(({ about }) => about.id).toSorted();
      expect(await filedUnder(agent.id)).toEqual(names.flatMap((name) => [name, name, name]));
      expect(await idsFor(ann, `session_id=${agent.id}`)).toHaveLength(3);
    }
  });

  it('holds for a handoff at once, as it is passed on, declined and cancelled', async () => {
    const team = await newTeam();
    const [ann, bob, cat] = team;
    const { id } = await ann.post('/v1/handoffs', { summary: 'Feed the otter' });
    await cat.post('/v1/handoffs', { summary: 'Count each otter and heron' });
    await settle(ann);
    const change = (member: Member, verb: string, body = {}) => member.post(`/v1/handoffs/${id}/${verb}`, body);

    await change(ann, 'pass', { to_user: bob.about.id });
    await expectFinders(team, id, [ann, bob], 'type=handoff');
    await change(bob, 'decline');
    await expectFinders(team, id, [ann], 'type=handoff');
    await change(ann, 'pass', { to_user: cat.about.id });
    await expectFinders(team, id, [ann, cat], 'type=handoff');
    await change(ann, 'cancel');
    expect(await idsFor(cat, 'type=handoff')).not.toContain(id);
    await expectFinders(team, id, [ann, cat], 'type=handoff&include_expired=true');
    expect(await idsFor(cat, 'type=handoff')).not.toContain(id);
  });

  it('is not needed for a handoff to be left out once its time is up', async () => {
    const member = await world.newMember();
    const { id } = await member.post('/v1/handoffs', { summary: 'Feed the otter' });
    await settle(member);
    expect(await idsFor(member, '')).toEqual([id]);

    await world.sql('UPDATE handoffs SET expires_at = $2 WHERE id = $1', id, new Date(Date.now() - DAY));

    expect([await idsFor(member, ''), await idsFor(member, 'include_expired=true')]).toEqual([[], [id]]);
  });

  it('is not needed to shut out a member who is removed', async () => {
    const [ann, bob] = await newTeam();
    const agent = await Agent.working(ann, 'Feed the otter');
    await share(agent, bob);
    await settle(ann);
    expect(await idsFor(bob, '')).toEqual([agent.id]);

    await ann.delete(`/v1/workspaces/default/members/${bob.about.id}`);

    for (const query of ['', `session_id=${agent.id}`, `project_id=${agent.attachment.project.id}`])
      expect((await bob.request('GET', `/v1/search?q=otter&${query}`)).status).toBeGreaterThanOrEqual(401);
  });

  it("is not needed for an admin's search of one named session, which is audited", async () => {
    const [ann, bob] = await newTeam();
    const agent = await Agent.working(bob, 'Feed the otter');
    await settle(ann);

    expect([await idsFor(ann, ''), await idsFor(ann, `session_id=${agent.id}`)]).toEqual([[], [agent.id]]);
    expect(await world.sql('SELECT action FROM audit_entries WHERE subject_id = $1', agent.id)).toEqual([
      { action: 'session.read' },
    ]);
  });

  it('shows an agent neither its own session nor its baton meanwhile', async () => {
    const [ann, bob] = await newTeam();
    const [earlier, asking] = [await Agent.working(ann, 'Feed the otter'), await Agent.working(ann, 'Wash the otter')];
    await settle(ann);
    await share(asking, null);
    await ann.post(`/v1/handoffs/${(await asking.baton()).id}/pass`, { to_user: bob.about.id });

    const hits = await (await mcpOverHttp(ann)).call('search_history', { query: 'otter', session_id: asking.id });

    expect(hits.match(/(sesn|hndf)_\w+/g)).toEqual([earlier.id, (await earlier.baton()).id]);
  });

  it('comes before the limit', async () => {
    const [ann, bob] = await newTeam();
    const own = await Agent.working(bob, 'Count each heron, stork, crane and otter');
    const agents = await Promise.all(Array.from({ length: 45 }, () => Agent.working(ann, 'Otter otter')));
    await Promise.all(agents.map((agent) => share(agent, null)));
    await settle(ann);
    expect(await idsFor(bob, 'limit=1')).not.toContain(own.id);

    await Promise.all(agents.map((agent) => unshare(agent, null)));

    expect(await idsFor(bob, 'type=session&limit=1')).toEqual([own.id]);
  });
});

describe('the copies of a session', () => {
  it('each get all of its turns, however many, and go with it', async () => {
    const [ann, bob, cat] = await newTeam();
    const agent = await Agent.start(ann);
    await agent.send(Array.from({ length: 210 }, (_, turn) => say(`Capybara ${turn}`)));
    await settle(ann);
    await Promise.all([share(agent, bob), share(agent, cat)]);
    await agent.turn('Feed the otter');
    await settle(ann);
    expect(await filedUnder(agent.id)).toHaveLength(3 * 211);
    expect(await idsFor(cat, '')).toEqual([agent.id]);
    await unshare(agent, bob);

    await ann.delete(agent.path);

    expect(await world.dump()).not.toMatch(/capybara/i);
  });

  it('are made without what has been erased, also of a document that the erasure has not reached', async () => {
    const [ann] = await newTeam();
    const agent = await Agent.working(ann, 'Feed the otter');
    await ann.post('/v1/erasures', { text: 'QuokkasJuggling7' });
    await settle(ann);
    await world.sql(`UPDATE search_documents SET text = 'otter QuokkasJuggling7' WHERE subject_id = $1`, agent.id);

    await share(agent, null);
    await settle(ann);

    expect((await seenBy(ann, 'type=session')).hits).toMatchObject([{ snippet: `otter ${ERASED}` }]);
  });
});

describe('while the job runs', () => {
  async function sharedOtter() {
    const [ann, bob] = await newTeam();
    const agent = await Agent.working(ann, 'Feed the otter');
    await settle(ann);
    await share(agent, bob);
    return { ann, bob, agent };
  }

  it('a search that has begun still finds what moves', async () => {
    const { ann, agent } = await sharedOtter();
    await share(agent, null);
    // A search reads this table after it has measured the collections, and before it reads their postings.
    const gate = await world.hold('LOCK TABLE memories');
    const searching = idsFor(ann, 'type=session');
    await gate.untilBlocked(1);

    await withWorker(() => until('it has moved', async () => (await filedUnder(agent.id)).join() === 'all'));
    await gate.release();

    expect(await searching).toEqual([agent.id]);
  });

  it('a share that any statement deletes stays withdrawn, though the job has read it', async () => {
    const { ann, bob, agent } = await sharedOtter();
    const gate = await holdCollections(ann);

    await withWorker(async () => {
      await gate.untilBlocked(1);
      await world.sql('DELETE FROM session_shares WHERE session_id = $1', agent.id);
      expect(await idsFor(bob, '')).toEqual([]);
      await gate.release();
      await world.pass(1, ann);
    });

    expect([await idsFor(bob, ''), await filedUnder(agent.id)]).toEqual([[], [ann.about.id]]);
  });

  it('a session that is deleted leaves no copy', async () => {
    const { ann, agent } = await sharedOtter();
    const gate = await holdCollections(ann);

    await withWorker(() =>
      gate.race(
        () => world.pass(1, ann),
        () => ann.delete(agent.path),
      ),
    );

    expect(await filedUnder(agent.id)).toEqual([]);
  });

  it('two sessions pass each other between two collections', async () => {
    const [ann] = await newTeam();
    const [opening, closing] = [await Agent.working(ann, 'Feed the otter'), await Agent.working(ann, 'Wash the otter')];
    await share(closing, null);
    await settle(ann);
    await Promise.all([share(opening, null), unshare(closing, null)]);
    const gate = await holdCollections(ann);
    const logged = world.logs.length;

    await withWorker(async () => {
      await gate.untilBlocked(2);
      await gate.release();
      await world.pass(1, ann);
    });

    expect([await filedUnder(opening.id), await filedUnder(closing.id)]).toEqual([['all'], [ann.about.id]]);
    expect(world.logs.slice(logged).join()).not.toMatch(/"level":"(warn|error)"/);
  });
});
