import { describe, expect, it } from '@jest/globals';
import { Agent, checkout, reply, say, tool } from './support/agent.js';
import { DAY, HOUR, MINUTE, useWorld, type Member } from './support/world.js';

const world = useWorld();

const leave = (member: Member, body = {}) => member.post('/v1/handoffs', { summary: 'Finish the migration', ...body });
const current = (member: Member, handoff) => member.get(`/v1/handoffs/${handoff.id}`);
const act = (member: Member, handoff, action: string, body = {}) =>
  member.request('POST', `/v1/handoffs/${handoff.id}/${action}`, body);
const stateOf = async (agent: Agent) => (await agent.baton()).state;

async function team() {
  const member = await world.newMember();
  return [member, await world.newMember({ beside: member }), await world.newMember({ beside: member })];
}

describe('accepting a handoff', () => {
  it('gives it to exactly one of two sessions that accept at once, on two servers', async () => {
    const [sender, first, second] = await team();
    const handoff = await leave(sender);
    const rivals = [await Agent.start(first), await Agent.start(second.via(await world.startServer()))];

    const gate = await world.holdRow('handoffs', handoff.id);
    const claims = await gate.race(...rivals.map((rival) => () => rival.accept(handoff)));

    expect(claims.map(({ claimed }) => claimed)).toEqual([true, false]);
    expect(claims[1].handoff).toEqual(claims[0].handoff);
    expect(await current(sender, handoff)).toMatchObject({
      state: 'accepted',
      accepted_by_session_id: rivals[0].id,
      accepted_by_user: { email: first.about.email },
    });
  });

  it('gives it to exactly one of two sessions that start at once', async () => {
    const [sender, ...starters] = await team();
    const handoff = await leave(sender, checkout());
    await Agent.start(sender, { claim: false });

    const gate = await world.holdRow('handoffs', handoff.id);
    const agents = await gate.race(...starters.map((member) => () => Agent.start(member)));

    expect(agents.map(({ attachment }) => attachment.handoff?.id)).toEqual([handoff.id, undefined]);
    expect(agents[1].attachment.briefing).not.toContain('Finish the migration');
  });

  it('lets whichever of an accept and a cancel comes first win', async () => {
    const [sender, colleague] = await team();
    const receiver = await Agent.start(colleague);
    const [taken, withdrawn] = [await leave(sender), await leave(sender)];

    const [won, late] = await (
      await world.holdRow('handoffs', taken.id)
    ).race(
      () => receiver.accept(taken),
      () => act(sender, taken, 'cancel'),
    );
    const [cancelled, lost] = await (
      await world.holdRow('handoffs', withdrawn.id)
    ).race(
      () => act(sender, withdrawn, 'cancel'),
      () => receiver.accept(withdrawn),
    );

    expect([won.claimed, late.code]).toEqual([true, 'handoff_not_open']);
    expect([cancelled.body.state, lost.claimed]).toEqual(['cancelled', false]);
  });

  it('gives the winner the same handoff when it asks again, and records it once', async () => {
    const member = await world.newMember();
    const [handoff, receiver] = [await leave(member), await Agent.start(member)];

    const first = await receiver.accept(handoff);
    const again = await receiver.accept(handoff);

    expect(again).toMatchObject({ claimed: true, handoff: { id: handoff.id, accepted_at: first.handoff.accepted_at } });
    expect(await receiver.events('types[]=carryover.handoff_received')).toHaveLength(1);
  });

  it("needs a session that exists and is the caller's", async () => {
    const [member, colleague] = await team();
    const handoff = await leave(member);

    for (const sessionId of ['sesn_missing', (await Agent.start(colleague)).id]) {
      expect((await act(member, handoff, 'accept', { session_id: sessionId })).status).toBe(404);
    }
    expect((await current(member, handoff)).state).toBe('open');
  });

  it('reopens a receiver that had ended, but only if the claim succeeds', async () => {
    const member = await world.newMember();
    const handoff = await leave(member);
    const [winner, loser] = [await Agent.finished(member), await Agent.finished(member)];

    await winner.accept(handoff);
    await loser.accept(handoff);

    expect([(await winner.read()).state, (await loser.read()).state]).toEqual(['open', 'closed']);
  });

  it("lets two sessions that took each other's handoffs be deleted at once", async () => {
    const agents = await Promise.all((await team()).slice(0, 2).map((member) => Agent.working(member)));
    const left = await Promise.all(agents.map(({ member, id }) => leave(member, { from_session_id: id })));
    await Promise.all(agents.map((agent, index) => agent.accept(left[1 - index])));

    const gate = await world.hold('SELECT FROM handoffs WHERE id IN ($1, $2) FOR SHARE', left[0].id, left[1].id);
    const answers = await gate.race(
      ...agents.map(
        ({ member, path }) =>
          () =>
            member.request('DELETE', path),
      ),
    );

    expect(answers.map(({ status }) => status)).toEqual([200, 200]);
  });

  it('leaves it open when the receiver is finalized', async () => {
    const member = await world.newMember();
    const [handoff, receiver] = [await leave(member), await Agent.start(member)];
    await member.post(`${receiver.path}/finalize`);

    expect((await act(member, handoff, 'accept', { session_id: receiver.id })).code).toBe('session_read_only');
    expect((await current(member, handoff)).state).toBe('open');
  });
});

describe('a handoff for someone', () => {
  it('is seen only by them and its sender, and accepted only by them', async () => {
    const [sender, addressee, bystander] = await team();
    const admin = await world.newMember({ role: 'admin', beside: sender });
    const handoff = await leave(sender, { ...checkout(), to_user: addressee.about.email.toUpperCase() });

    for (const outsider of [bystander, admin]) {
      const agent = await Agent.start(outsider);
      expect(agent.attachment.briefing).not.toContain(handoff.id);
      expect(await outsider.list('/v1/handoffs')).toEqual([]);
      expect((await outsider.request('GET', `/v1/handoffs/${handoff.id}`)).status).toBe(404);
      for (const [action, body] of Object.entries({
        accept: { session_id: agent.id },
        pass: { to_user: null },
        decline: {},
        cancel: {},
      })) {
        expect((await act(outsider, handoff, action, body)).status).toBe(404);
      }
    }
    expect((await (await Agent.start(sender)).accept(handoff)).claimed).toBe(false);
    expect((await Agent.start(addressee)).attachment.handoff).toMatchObject({
      id: handoff.id,
      to_user: addressee.about.id,
    });
  });

  it("is refused for a person outside the workspace, another tenant's member included", async () => {
    const [member, stranger] = [await world.newMember(), await world.newMember()];
    for (const name of ['nobody@team.example', stranger.about.id, stranger.about.email]) {
      const answer = await member.request('POST', '/v1/handoffs', { summary: 'x', to_user: name });
      expect([answer.status, answer.message]).toEqual([400, 'to_user: is not a member of the workspace']);
    }
  });

  it("is the owner's alone if automatic, until passed to a colleague, who sees nothing done after that", async () => {
    const [owner, colleague] = await team();
    const source = await Agent.working(owner);
    const baton = await source.baton();
    expect(await colleague.list('/v1/handoffs')).toEqual([]);

    await act(owner, baton, 'pass', { to_user: colleague.about.id });
    await source.turn('Draft my resignation letter');
    const received = (await Agent.start(colleague, checkout({ root: '/Users/sam/src/shop' }))).attachment;

    expect(received.handoff).toMatchObject({ id: baton.id, automatic: true });
    expect(JSON.stringify(received)).not.toContain('resignation');
    expect((await source.baton()).summary).toContain('resignation');
  });

  it('can be passed to the whole workspace, where only its sender may redirect or cancel it', async () => {
    const [owner, colleague] = await team();
    const baton = await (await Agent.finished(owner)).baton();

    await act(owner, baton, 'pass', { to_user: null });

    expect((await act(colleague, baton, 'pass', { to_user: colleague.about.id })).status).toBe(403);
    expect((await act(colleague, baton, 'cancel')).status).toBe(403);
    expect((await act(colleague, baton, 'decline')).status).toBe(403);
    expect((await Agent.start(colleague)).attachment.handoff.id).toBe(baton.id);
  });

  it('goes back to its sender, with the reason, when declined', async () => {
    const [sender, addressee] = await team();
    const handoff = await leave(sender, { ...checkout(), to_user: addressee.about.id });

    await act(addressee, handoff, 'decline', { reason: 'On leave until March' });

    expect((await Agent.start(addressee)).attachment.handoff).toBeNull();
    const { briefing } = (await Agent.start(sender)).attachment;
    expect(briefing).toContain(`**Declined** by ${addressee.about.email}: On leave until March`);
  });

  it('waits for the harness that it is addressed to', async () => {
    const member = await world.newMember();
    const handoff = await leave(member, { ...checkout(), to_harness: 'codex' });

    const other = await Agent.start(member);

    expect(other.attachment.briefing).toMatch(new RegExp(`${handoff.id}.*for another harness`));
    expect((await other.accept(handoff)).claimed).toBe(false);
    expect((await Agent.start(member, { harness: 'codex' })).attachment.handoff.id).toBe(handoff.id);
  });

  it('is listed in every state, or by state and box', async () => {
    const [member, colleague] = await team();
    const sent = await leave(member, { to_user: colleague.about.id });
    const forMe = await leave(colleague, { to_user: member.about.id });
    const cancelled = await leave(member);
    await act(member, cancelled, 'cancel');
    const ids = async (query: string) => (await member.list(`/v1/handoffs?limit=1&${query}`)).map(({ id }) => id);

    expect(await ids('')).toEqual([cancelled.id, forMe.id, sent.id]);
    expect(await ids('state=open&box=inbox')).toEqual([forMe.id]);
    expect(await ids('box=sent')).toEqual([cancelled.id, sent.id]);
    expect(await ids(`id_prefix=${sent.id.slice(5, 13)}`)).toEqual([sent.id]);
    expect((await act(member, cancelled, 'cancel')).status).toBe(200);
  });

  it('is stripped of secrets', async () => {
    const member = await world.newMember();
    const secret = 'hunter2-Zq81xKp0';
    const handoff = await leave(member, {
      summary: `Use DB_PASSWORD=${secret}`,
      next_steps: [`export PAY_TOKEN=${secret}`],
    });

    expect(handoff.summary).toContain('DB_PASSWORD=');
    expect(await world.dump()).not.toContain(secret);
  });
});

describe('checkpoints', () => {
  it('keeps one for a live session, refreshed with each turn', async () => {
    const source = await Agent.working(await world.newMember());
    const first = await source.baton();

    await source.turn('Now round to cents');

    expect(await source.batons()).toMatchObject([
      { id: first.id, summary: expect.stringContaining('Now round to cents') },
    ]);
  });

  it("keeps a live session's through another's checkpoint, and through the claim of that one", async () => {
    const member = await world.newMember();
    const live = await Agent.working(member, 'Fix the login page');
    const ended = await Agent.finished(member, 'Add billing');

    const next = await Agent.start(member);

    expect(next.attachment.handoff.from_session_id).toBe(ended.id);
    expect(await stateOf(live)).toBe('open');
  });

  it('keeps both when two parallel sessions each hand off, and lists each with its branch and author', async () => {
    const [first, second, third] = await team();
    for (const [member, branch] of [
      [first, 'fix-auth'],
      [second, 'new-billing'],
    ] as const) {
      const source = await Agent.working(member, 'Some work', checkout({ branch }));
      await leave(member, { summary: `Notes for ${branch}`, from_session_id: source.id });
    }

    const { briefing, handoff } = (await Agent.start(third)).attachment;

    expect(handoff).toBeNull();
    expect(briefing).toContain(`${first.about.email}'s claude-code session just now, on branch fix-auth`);
    expect(briefing).toContain(`${second.about.email}'s claude-code session just now, on branch new-billing`);
  });

  it("expires an ended session's with a newer one of the same owner and directory, and nothing else", async () => {
    const [member, colleague] = await team();
    const older = await Agent.finished(member);
    const written = await leave(member, { from_session_id: older.id });
    const spared = [
      await Agent.finished(colleague),
      await Agent.finished(member, 'Other branch', checkout({ branch: 'fix-auth' })),
      await Agent.finished(member, 'Other folder', checkout({ dir: '/api' })),
    ];

    await Agent.working(member, 'Newer work', checkout({ root: '/srv/clone' }));

    expect((await older.batons()).map(({ id, state }) => [id === written.id, state])).toEqual([
      [true, 'open'],
      [false, 'expired'],
    ]);
    expect(await Promise.all(spared.map(stateOf))).toEqual(['open', 'open', 'open']);
  });

  it.each(['ended', 'process_gone'])(
    'does not let a window that was left open, and is now %s, displace later work',
    async (reason) => {
      const member = await world.newMember();
      const forgotten = await Agent.working(member, 'Explain the readme');
      await world.pass(HOUR, member);
      const later = await Agent.finished(member, 'Migrate the database');

      await forgotten.close({ reason });

      expect(await forgotten.baton()).toMatchObject({ state: 'expired', age_seconds: expect.closeTo(3600, -2) });
      expect((await Agent.start(member)).attachment.handoff.from_session_id).toBe(later.id);
    },
  );

  it('keeps the baton of a session just left, although one beside it has worked since', async () => {
    const member = await world.newMember();
    const [left, running] = [await Agent.working(member), await Agent.working(member, 'Something else')];

    await left.close();
    await running.send({ type: 'carryover.git_state' });

    expect((await Agent.start(member)).attachment.handoff.from_session_id).toBe(left.id);
  });

  it('changes no baton when an old session is resumed on another branch and left at once', async () => {
    const member = await world.newMember();
    const old = await Agent.finished(member);
    const feature = await Agent.finished(member, 'A feature', checkout({ branch: 'feat' }));

    await old.attach({ claim: true, ...checkout({ branch: 'feat' }) });
    await old.send({ type: 'carryover.git_state', branch: 'feat' });
    await old.close();

    expect([await old.baton(), await feature.baton()]).toMatchObject([
      { state: 'open', branch: 'main' },
      { state: 'open', branch: 'feat' },
    ]);
  });

  it('does not let work replayed from a spool displace a newer baton', async () => {
    const member = await world.newMember();
    const recent = await Agent.finished(member, "Today's work");
    const yesterday = new Date(world.clock.now().getTime() - DAY).toISOString();
    const replayed = await Agent.start(member, { claim: false, at: yesterday });
    await replayed.send(say("Yesterday's work", { processed_at: yesterday }));
    await replayed.close({ at: yesterday });

    expect((await Agent.start(member)).attachment.handoff.from_session_id).toBe(recent.id);
    expect(await replayed.baton()).toMatchObject({ state: 'expired', age_seconds: expect.closeTo(86_400, -2) });
  });

  it('leaves none for a session with no prompt', async () => {
    const agent = await Agent.start(await world.newMember());
    await agent.send(
      reply('Hello.'),
      say('A task for a subagent', { subagent_id: 'a1' }),
      say(agent.attachment.briefing),
    );
    await agent.close();

    expect(await agent.batons()).toEqual([]);
  });

  /** Makes every write of the session's baton fail, until the returned function is called. */
  async function breakBatonOf(source: Agent) {
    await world.sql(`
      CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'disk on fire'; END $$;
      CREATE TRIGGER refuse BEFORE INSERT OR UPDATE ON handoffs FOR EACH ROW
        WHEN (NEW.from_session_id = '${source.id}') EXECUTE FUNCTION refuse()`);
    return () => world.sql('DROP FUNCTION refuse CASCADE');
  }

  it('stores a turn with its baton or not at all, and leaves exactly one when all is sent again', async () => {
    const source = await Agent.start(await world.newMember());
    const repair = await breakBatonOf(source);

    await expect(source.turn('Add a discount helper')).rejects.toThrow('gave 500');
    expect(await source.events()).toEqual([]);
    await repair();
    await source.turn('Add a discount helper');
    await source.close();
    await source.close();

    expect(await source.batons()).toMatchObject([{ state: 'open' }]);
  });

  it('ends a session and settles its baton in one transaction', async () => {
    const member = await world.newMember();
    const source = await Agent.working(member);
    await Agent.finished(member, 'Newer work');
    const repair = await breakBatonOf(source);

    await expect(source.close()).rejects.toThrow('gave 500');
    expect((await source.read()).state).toBe('open');
    await repair();
    await source.close();

    expect(await source.batons()).toMatchObject([{ state: 'expired' }]);
  });

  it('keeps only the newer of two sessions in one directory that end at once', async () => {
    const member = await world.newMember();
    const [older, newer] = [await Agent.working(member), await Agent.working(member, 'Newer work')];
    const gate = await world.holdLock(member, 'handoffScope', member.about.id);

    await gate.race(
      () => newer.close(),
      () => older.close(),
    );

    expect([(await older.baton()).state, (await newer.baton()).state]).toEqual(['expired', 'open']);
  });

  it('writes no second one for a straggling event, but does for new work', async () => {
    const member = await world.newMember();
    const source = await Agent.finished(member);
    await Agent.start(member);

    await source.send(reply('One more line that reached the transcript late.'), { type: 'carryover.git_state' });
    expect(await source.batons()).toHaveLength(1);

    await source.turn('Back again: add tests too');
    expect((await source.batons()).map(({ state }) => state)).toEqual(['open', 'accepted']);
  });

  it('follows the session to the branch that it switched to', async () => {
    const member = await world.newMember();
    const source = await Agent.working(member);
    await source.send(say('Use a branch'), { type: 'carryover.turn_ended' });
    await source.send({ type: 'carryover.turn_started' });
    await source.send({ type: 'carryover.git_state', branch: 'discounts' });
    await source.send({ type: 'carryover.turn_ended' });
    await source.send({ type: 'carryover.git_state', branch: 'switched-to-by-hand' });
    await source.close();

    expect((await Agent.start(member)).attachment.handoff).toBeNull();
    expect((await Agent.start(member, checkout({ branch: 'discounts' }))).attachment.handoff.branch).toBe('discounts');
  });

  it('carries the goal on through a session that was only told to continue', async () => {
    const member = await world.newMember();
    await Agent.finished(member, 'Move sessions from Redis to Postgres');
    const second = await Agent.start(member);

    await second.send(
      say('continue'),
      tool('Edit', { file_path: '/home/dev/shop/src/store.ts' }),
      reply('Moved the reads.'),
    );

    expect(await second.baton()).toMatchObject({
      title: 'Move sessions from Redis to Postgres',
      summary: expect.stringContaining(`This session was given the handoff ${second.attachment.handoff.id}.`),
      files_touched: ['src/store.ts'],
    });
  });
});

describe('delivery at the start of a session', () => {
  it('briefs the next session with the baton, gives the same to a repeat, and none to a third', async () => {
    const member = await world.newMember();
    const source = await Agent.finished(member);
    await leave(member, { ...checkout({ branch: 'other' }) });

    const second = await Agent.start(member);
    const { handoff, briefing } = second.attachment;

    expect(handoff).toMatchObject({ from_session_id: source.id, accepted_by_session_id: second.id });
    expect(briefing).toContain('**Goal:** Add a discount helper');
    expect((await Agent.start(member)).attachment.briefing).not.toContain('discount');
    await leave(member, checkout());
    expect((await second.attach()).handoff.id).toBe(handoff.id);
  });

  it('briefs again after a compaction, and for a replay, claiming nothing', async () => {
    const member = await world.newMember();
    await Agent.finished(member);
    const holder = await Agent.start(member);
    const waiting = await leave(member, checkout());

    expect((await holder.attach({ claim: false })).briefing).toContain('Add a discount helper');
    expect((await Agent.start(member, { claim: false })).attachment.handoff).toBeNull();
    expect((await current(member, waiting)).state).toBe('open');
  });

  it("lists an active session's baton without taking it, and lets it be accepted on purpose", async () => {
    const member = await world.newMember();
    const baton = await (await Agent.working(member)).baton();

    const next = await Agent.start(member);

    expect(next.attachment.handoff).toBeNull();
    expect(next.attachment.briefing).toMatch(new RegExp(`${baton.id}.*that session is still active`));
    expect((await next.accept(baton)).claimed).toBe(true);
  });

  it("takes a quiet session's baton, unless that session wakes before the claim", async () => {
    const member = await world.newMember();
    const source = await Agent.working(member);
    await world.pass(11 * MINUTE, member);

    const gate = await world.holdLock(member, 'handoffScope', member.about.id);
    const [, tooLate] = await gate.race(
      () => source.turn('Still here'),
      () => Agent.start(member),
    );
    expect(tooLate.attachment.handoff).toBeNull();

    await world.pass(11 * MINUTE, member);
    expect((await Agent.start(member)).attachment.handoff.from_session_id).toBe(source.id);
  });

  it("expires older batons of quiet sessions, and spares a busy session's however old", async () => {
    const member = await world.newMember();
    const [quiet, busy] = [await Agent.working(member, 'Abandoned'), await Agent.working(member, 'A long build')];
    await world.pass(30 * MINUTE, member);
    await busy.send({ type: 'carryover.git_state' });
    await Agent.finished(member, 'The latest work');
    expect(await stateOf(quiet)).toBe('open');

    await Agent.start(member);

    expect([await stateOf(quiet), await stateOf(busy)]).toEqual(['expired', 'open']);
  });

  it("finds it from another machine's clone and from a subfolder, but not from a parent or a sibling", async () => {
    const member = await world.newMember();
    const source = await Agent.finished(member, 'Fix the API', checkout({ dir: '/Api' }));
    const clone = (dir: string) => ({
      cwd: `C:\\dev\\Shop${dir}`,
      git: { remote: 'https://git.example/acme/shop', root: 'c:/dev/shop', branch: 'main' },
    });

    for (const dir of ['', '\\api-docs']) expect((await Agent.start(member, clone(dir))).attachment.handoff).toBeNull();
    expect((await Agent.start(member, clone('\\api\\v2'))).attachment.handoff.from_session_id).toBe(source.id);
  });

  it("prefers today's baton in the parent to an old one in the folder itself, and shows the old one's age", async () => {
    const member = await world.newMember();
    await Agent.finished(member, 'Old work', checkout({ dir: '/api' }));
    await world.pass(9 * DAY, member);
    const today = await Agent.finished(member, 'New work');

    const { handoff, briefing } = (await Agent.start(member, checkout({ dir: '/api' }))).attachment;

    expect(handoff.from_session_id).toBe(today.id);
    expect(briefing).toMatch(/"Old work".* 9 days ago/);
  });

  it('prefers one written on purpose to a newer automatic one', async () => {
    const member = await world.newMember();
    const written = await leave(member, checkout());
    await Agent.finished(member);

    expect((await Agent.start(member)).attachment.handoff.id).toBe(written.id);
  });

  it('finds it behind any number of handoffs for other places', async () => {
    const member = await world.newMember();
    const source = await Agent.finished(member);
    await Promise.all(
      Array.from({ length: 101 }, (_, index) => leave(member, checkout({ branch: `branch-${index}` }))),
    );

    const { handoff, briefing } = (await Agent.start(member)).attachment;

    expect(handoff.from_session_id).toBe(source.id);
    expect(briefing).toContain('There are more: see `list_handoffs`.');
  });

  it('delivers the baton of a machine whose clock is a year behind', async () => {
    const member = await world.newMember();
    const at = new Date(world.clock.now().getTime() - 365 * DAY).toISOString();
    const source = await Agent.start(member, { at });
    await source.send(say('Fix the clock', { processed_at: at }));
    await source.close({ at });

    expect((await Agent.start(member)).attachment.handoff.from_session_id).toBe(source.id);
  });

  it('goes by the path outside git, but hands no chat in a parent folder to a repository', async () => {
    const member = await world.newMember();
    const source = await Agent.finished(member, 'Sort my notes', { cwd: '/home/dev', git: null });

    expect((await Agent.start(member)).attachment.handoff).toBeNull();
    const below = await Agent.start(member, { cwd: '/home/dev/notes', git: null });
    expect(below.attachment.handoff.from_session_id).toBe(source.id);
  });

  it("hands nothing from a checkout with no remote to a colleague's repository at the same path", async () => {
    const [sender, colleague] = await team();
    const [cwd, git] = ['/workspace', { root: '/workspace', branch: 'main' }];
    await leave(sender, { cwd, git });

    const other = await Agent.start(colleague, { cwd, git: { ...git, remote: 'git@git.example:other/unrelated.git' } });

    expect(other.attachment.handoff).toBeNull();
  });

  it("places one that names only a folder by that path, and by the sender's sessions there", async () => {
    const [sender, colleague] = await team();
    const byPath = await leave(sender, { cwd: '/srv/unknown' });
    await Agent.start(sender);
    const byProject = await leave(sender, { cwd: '/home/dev/shop' });

    expect((await Agent.start(colleague, { cwd: '/srv/unknown/lib', git: null })).attachment.handoff.id).toBe(
      byPath.id,
    );
    expect((await Agent.start(colleague, checkout({ root: '/opt/shop' }))).attachment.handoff.id).toBe(byProject.id);
  });

  it("does not give it to another project that lies at the same path on a colleague's machine", async () => {
    const [sender, colleague] = await team();
    await Agent.start(sender, checkout({ root: '/workspace' }));
    await leave(sender, { cwd: '/workspace' });

    const billing = { cwd: '/workspace', git: { remote: 'git@git.example:acme/billing', root: '/workspace' } };
    expect((await Agent.start(colleague, billing)).attachment.handoff).toBeNull();
  });

  it("only lists one that names no place, or a colleague's for me in another project", async () => {
    const [member, colleague] = await team();
    const nowhere = await leave(colleague);
    const elsewhere = await leave(colleague, {
      cwd: '/x',
      git: { remote: 'git@git.example:acme/blog' },
      to_user: member.about.id,
    });

    const { handoff, briefing } = (await Agent.start(member)).attachment;

    expect(handoff).toBeNull();
    expect(briefing).toContain(nowhere.id);
    expect(briefing).toContain(elsewhere.id);
  });

  it('gives a resumed session the newer baton, and never its own', async () => {
    const member = await world.newMember();
    const first = await Agent.finished(member);
    expect((await first.attach({ claim: true })).handoff).toBeNull();
    await first.close();

    const second = await Agent.finished(member, 'Later work');
    expect((await first.attach({ claim: true })).handoff.from_session_id).toBe(second.id);
  });
});

describe('no handoff is used up unseen', () => {
  async function delivered(request = {}) {
    const member = await world.newMember();
    const source = await Agent.finished(member);
    const receiver = await Agent.start(member, request);
    return { member, source, receiver, handoff: receiver.attachment.handoff };
  }

  it.each([
    ['ends', (agent: Agent) => agent.close()],
    ['is archived', (agent: Agent) => agent.member.post(`${agent.path}/archive`)],
    ['is deleted', (agent: Agent) => agent.member.delete(agent.path)],
    ['goes quiet', (agent: Agent) => world.pass(11 * MINUTE, agent.member)],
  ])('a receiver that %s with no prompt gives it back, and one with a prompt does not', async (_, end) => {
    const { member, receiver, handoff } = await delivered();

    await end(receiver);
    expect(await current(member, handoff)).toMatchObject({ state: 'open', accepted_by_session_id: null });

    const real = await Agent.start(member);
    await real.send({ type: 'carryover.turn_started' });
    await end(real);
    expect((await current(member, handoff)).state).toBe('accepted');
  });

  it.each([
    ['asks for its briefing', (agent: Agent) => agent.attach()],
    ['sends a prompt', (agent: Agent) => agent.turn('Go on')],
  ])('a receiver that wakes and %s claims it again', async (_, wake) => {
    const { member, receiver, handoff } = await delivered();
    await world.pass(11 * MINUTE, member);

    await wake(receiver);

    expect((await current(member, handoff)).accepted_by_session_id).toBe(receiver.id);
  });

  it('a receiver that wakes too late is told who has it', async () => {
    const { member, receiver, handoff } = await delivered();
    await world.pass(11 * MINUTE, member);
    const holder = await Agent.start(member);

    await receiver.send({ type: 'carryover.turn_started' });
    const woken = await receiver.attach();

    expect(woken.handoff).toBeNull();
    expect(woken.briefing).toContain(`${member.about.email} has taken it in the session ${holder.id}`);
    expect(await receiver.events('types[]=carryover.handoff_lost')).toMatchObject([
      { accepted_by_session_id: holder.id },
    ]);
    expect((await current(member, handoff)).accepted_by_session_id).toBe(holder.id);
  });

  it('a receiver that wakes is told so too when it has been passed on, but not yet taken', async () => {
    const { member, receiver, handoff } = await delivered();
    await receiver.close();
    await act(member, handoff, 'pass', { to_user: (await world.newMember({ beside: member })).about.id });

    expect((await receiver.attach()).briefing).toContain(`The handoff ${handoff.id} is no longer this session's`);
  });

  it('a receiver does not take it again from a source that has woken, or for another branch', async () => {
    const [woken, moved] = [await delivered(), await delivered()];
    for (const { receiver } of [woken, moved]) await receiver.close();
    await woken.source.turn('Back again');

    await woken.receiver.turn('Go on');
    await moved.receiver.attach(checkout({ branch: 'other' }));

    expect([await stateOf(woken.source), await stateOf(moved.source)]).toEqual(['open', 'open']);
  });

  it('the history that a resumed session uploads is no prompt', async () => {
    const { member, receiver, handoff } = await delivered({ at: world.clock.now().toISOString() });
    const old = { processed_at: new Date(world.clock.now().getTime() - 7 * DAY).toISOString() };

    await receiver.send(say('A week-old request', old), reply('And its answer', old));
    await receiver.close();

    expect((await current(member, handoff)).state).toBe('open');
  });

  it.each([
    ['a later briefing', (agent: Agent) => agent.attach({ briefing_id: 'try-2' })],
    ['an accept', (agent: Agent) => agent.accept(agent.attachment.handoff)],
  ])('a receiver that has seen it in %s keeps it, although an earlier briefing was missed', async (_, see) => {
    const { member, receiver, handoff } = await delivered({ briefing_id: 'try-1' });

    await see(receiver);
    await receiver.send({ type: 'carryover.briefing_missed', briefing_id: 'try-1' });

    expect((await current(member, handoff)).accepted_by_session_id).toBe(receiver.id);
  });

  it('a prompt that is being stored as the quiet period ends keeps it', async () => {
    const { member, receiver, handoff } = await delivered();

    const gate = await world.holdLock(member, 'session', receiver.id);
    await gate.race(
      () => receiver.turn('Go on'),
      () => world.pass(11 * MINUTE, member),
    );

    expect((await current(member, handoff)).accepted_by_session_id).toBe(receiver.id);
    expect(await receiver.events('types[]=carryover.handoff_given_back')).toEqual([]);
  });

  it('a receiver that was never briefed gives it back, and its late request takes nothing', async () => {
    const { member, receiver, handoff } = await delivered({ briefing_id: 'try-1' });

    await receiver.send({ type: 'carryover.briefing_missed', briefing_id: 'try-1' }, say('Something else'));

    expect((await receiver.attach()).handoff).toBeNull();
    await receiver.turn('And more');
    expect((await current(member, handoff)).state).toBe('open');
  });

  it('a start that arrives after its own end neither reopens the session nor claims', async () => {
    const member = await world.newMember();
    const handoff = await leave(member, checkout());
    const ago = (seconds: number) => new Date(world.clock.now().getTime() - seconds * 1000).toISOString();
    const agent = await Agent.start(member, { claim: false });
    await agent.close({ at: ago(5) });

    expect(await agent.attach({ claim: true, at: ago(9) })).toMatchObject({
      handoff: null,
      session: { state: 'closed' },
    });
    expect((await current(member, handoff)).state).toBe('open');
  });

  it('a baton given back does not stand beside a newer one of the same session', async () => {
    const { source, receiver } = await delivered();
    await source.turn('Back again');

    await receiver.close();

    expect((await source.batons()).map(({ state }) => state)).toEqual(['open', 'expired']);
  });
});

describe('the worker', () => {
  it('closes a session that never sent its end, leaving its baton for the next', async () => {
    const member = await world.newMember();
    const source = await Agent.working(member);

    await world.pass(HOUR, member);
    await source.turn('Second request');
    await world.pass(HOUR + MINUTE, member);
    expect(await source.read()).toMatchObject({ state: 'open', active: false });
    await world.pass(HOUR, member);

    expect((await source.read()).state).toBe('closed');
    expect((await Agent.start(member)).attachment.handoff.summary).toContain('Second request');
  });

  it('expires the baton of a session that it closes, if later work has been done there', async () => {
    const member = await world.newMember();
    const abandoned = await Agent.working(member);
    const later = await Agent.finished(member, 'Later work');

    await world.pass(3 * HOUR, member);

    expect([await stateOf(abandoned), await stateOf(later)]).toEqual(['expired', 'open']);
  });

  it('expires a handoff after its time, which passing it on starts afresh', async () => {
    const member = await world.newMember();
    const [old, renewed] = [await leave(member), await leave(member)];
    const stored = async () =>
      (await world.sql('SELECT state FROM handoffs WHERE id IN ($1, $2) ORDER BY created_at', old.id, renewed.id)).map(
        ({ state }) => state,
      );
    await world.pass(13 * DAY, member);
    await act(member, renewed, 'pass', { to_user: null });

    await world.pass(2 * DAY, member);
    expect(await stored()).toEqual(['expired', 'open']);
    expect((await (await Agent.start(member)).accept(old)).claimed).toBe(false);

    await world.pass(13 * DAY, member);
    expect(await stored()).toEqual(['expired', 'expired']);
  });
});
