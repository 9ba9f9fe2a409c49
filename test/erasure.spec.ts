// Erasing a leaked string, and keeping it out.
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { afterEach, describe, expect, it } from '@jest/globals';
import { openAdmin } from '#libs/admin';
import { ERASED, ErasureReport, LIMITS, textOf } from '#libs/contract';
import { fingerprintOf, Log, replacerOf, sha256 } from '#libs/platform';
import { PLACES } from '#libs/retention';
import { Agent, reply, say, tool } from './support/agent.js';
import { embedded, startEmbeddingEndpoint } from './support/embedding-endpoint.js';
import { TOKEN, useGitHost } from './support/git-host.js';
import { Hosted, hostedTeam } from './support/hosted.js';
import { Laptop } from './support/laptop.js';
import { LinkedStore } from './support/linked-store.js';
import { Machine } from './support/machine.js';
import { Store } from './support/memory.js';
import { spill } from './support/spill.js';
import { Folder } from './support/synced-folder.js';
import { publish } from './support/team.js';
import { columnsHolding, EXCUSED, isExcused, textColumns } from './support/text-columns.js';
import { claudeRecords, save } from './support/transcripts.js';
import { until } from './support/until.js';
import { MINUTE, useWorld, type Member } from './support/world.js';

const MASTER_KEY = 'a made-up master key';
const host = useGitHost();
const world = useWorld({
  env: { CARRYOVER_SECRET_KEY: MASTER_KEY, CARRYOVER_INDEX_DELAY: '1m', GIT_SSL_CAINFO: host.cert },
});
afterEach(() => {
  Folder.closeAll();
  return Machine.disposeAll();
});

/** Nothing that redaction would know for a secret. */
const newLeak = () => `quokka${randomBytes(6).toString('hex')}`;
const newAdmin = () => world.newMember({ role: 'admin' });
const preview = (admin: Member, text: string) => admin.post('/v1/erasures/preview', { text });
const erase = (admin: Member, text: string) => admin.post('/v1/erasures', { text });
const said = async (agent: Agent) => (await agent.events('types[]=user.message')).map(({ content }) => textOf(content));

async function expectGone(text: string) {
  expect(await columnsHolding(world, text)).toEqual([]);
  expect(((await world.dump()) + world.logs.join('')).toLowerCase().includes(text.toLowerCase())).toBe(false);
}

describe('every column that can hold text', () => {
  const columnsOf = (places) =>
    places.flatMap(({ table, columns }) => Object.keys(columns).map((name) => `${table}.${name}`));
  const kept = columnsOf(PLACES.filter((place) => 'isKept' in place));

  it('is cleaned, or reported, or has a reason to be neither', async () => {
    const { admin } = await hostedTeam(world, [{ use: 'bash', input: { command: 'true' } }]);
    const leak = newLeak();
    const { store } = await spill(world, admin, leak);
    const columns = await textColumns(world);
    expect(EXCUSED.filter((name) => !name.endsWith('*') && !columns.includes(name))).toEqual([]);
    const holding = await columnsHolding(world, leak);
    expect(columns.filter((name) => !holding.includes(name) && !kept.includes(name) && !isExcused(name))).toEqual([]);

    const foreseen = await preview(admin, leak);
    const report = ErasureReport.parse(await erase(admin, leak));

    expect(report.occurrences).toEqual(expect.arrayContaining(foreseen.occurrences));
    // The audit log is immutable, and has the settings that the admin typed.
    const left = report.occurrences.filter(({ erasable }) => !erasable).map(({ id }) => id);
    const entries = await world.sql('DELETE FROM audit_entries WHERE id = ANY ($1) RETURNING action', left);
    expect([left.length, ...entries.map(({ action }) => action).sort()]).toEqual([
      2,
      'link.create',
      'project.add_remote',
    ]);
    expect(report.erasure).toMatchObject({ state: 'finished', length: leak.length });
    await expectGone(leak);
    await world.pass(MINUTE, admin);
    await expectGone('quokka');

    const [sums] = await world.sql(
      `SELECT (SELECT sum(bytes) FROM storage_counters WHERE tenant_id = $1) AS counted,
              (SELECT sum(octet_length(payload)) FROM session_events WHERE tenant_id = $1)
            + (SELECT sum(octet_length(content)) FROM memory_versions WHERE tenant_id = $1)
            + (SELECT sum(octet_length(content)) FROM memory_conflicts WHERE tenant_id = $1)
            + (SELECT sum(octet_length(definition::text)) FROM agent_versions WHERE tenant_id = $1)
            + (SELECT sum(octet_length(summary || array_to_string(next_steps || open_questions || files_touched, '')))
                 FROM handoffs WHERE tenant_id = $1) AS stored`,
      admin.about.tenantId,
    );
    expect(sums.counted).toBe(sums.stored);
    const [versions, [conflict]] = [await store.versions(), await store.conflicts()];
    expect(versions.map(({ path }) => path)).toEqual(Array(3).fill(`/keys/${ERASED}.md`));
    for (const { content, content_sha256 } of [...versions, conflict]) expect(content_sha256).toBe(sha256(content));
    expect((await admin.get(`${store.route}/conflicts/${conflict.id}`)).base_content).toBe(`It was ${ERASED}.`);
    const found = (await admin.get('/v1/search?q=deploy+rotate+key')).data.map(({ type }) => type);
    expect(new Set(found)).toEqual(new Set(['memory', 'session', 'handoff']));
  });
});

describe('a preview', () => {
  it('names the places and who received them, shows no text, changes nothing and is audited', async () => {
    const [admin, stranger, leak] = [await newAdmin(), await newAdmin(), newLeak()];
    const [author, reader, friend, taker] = await Promise.all(
      [1, 2, 3, 4].map(() => world.newMember({ beside: admin })),
    );
    await Agent.working(stranger, leak);
    const early = await Agent.start(reader);
    const store = new Store(author, early.attachment.project.memory_store_id);
    const memory = await store.write('/deploy.md', `---\npinned: true\n---\nDeploy with ${leak}`);
    const briefed = await Agent.start(reader);
    await reader.post(`${briefed.path}/share`, { with_user: friend.about.email });
    const elsewhere = { cwd: '/tmp/other', git: null, claim: false };
    const secretive = await Agent.working(author, `My private words and ${leak}`, elsewhere);
    const handoff = await author.post('/v1/handoffs', { summary: `Use ${leak}`, to_user: taker.about.email });
    const taking = await Agent.start(taker, elsewhere);
    await taking.accept(handoff);

    const report = await preview(admin, leak);

    expect(report.occurrences).toEqual(
      expect.arrayContaining([
        { place: 'memory_versions', id: memory.id, fields: ['content'], rows: 1, erasable: true },
        { place: 'session_events', id: secretive.id, fields: ['payload'], rows: 1, erasable: true },
        { place: 'handoffs', id: handoff.id, fields: ['goal', 'summary'], rows: 1, erasable: true },
      ]),
    );
    const byId = (items) => Object.fromEntries(items.map(({ id, how }) => [id, how]));
    expect(byId(report.recipients.sessions)).toEqual({
      [briefed.id]: ['memory'],
      [secretive.id]: ['holds'],
      [taking.id]: ['handoff'],
    });
    expect(byId(report.recipients.people)).toEqual({
      [author.about.id]: ['owner'],
      [reader.about.id]: ['owner'],
      [friend.about.id]: ['shared'],
      [taker.about.id]: ['handoff', 'owner'],
    });
    expect(JSON.stringify(report)).not.toMatch(/private|quokka/);
    expect(await preview(admin, leak)).toEqual(report);
    expect(await admin.list('/v1/audit?action=erasure')).toMatchObject(
      Array(2).fill({ action: 'erasure.preview', details: { rows: report.rows } }),
    );

    await erase(admin, leak);
    const theirs = await Agent.working(stranger, leak);
    expect([await said(theirs), await said(secretive)]).toEqual([[leak], [`My private words and ${ERASED}`]]);
    await erase(stranger, leak);
  });

  it.each([
    ['seven77', 'at least 8 characters'],
    ['x'.repeat(LIMITS.longestErasure + 1), 'limit of 8192'],
    [`abc${ERASED}`, 'must not overlap'],
    ...['user.message', 'tool_use_id', 'approvalMode', 'lastRequest', 'claude-code'].map((word) => [
      word,
      "Carryover's own",
    ]),
  ])('refuses a string that cannot be erased, and does not repeat it (%#)', async (text, cause) => {
    const refusal = await (await newAdmin()).request('POST', '/v1/erasures', { text });

    expect(refusal).toMatchObject({ status: 400, message: expect.stringContaining(cause) });
    expect(refusal.text).not.toContain(text);
  });
});

describe('erasing', () => {
  it('finds other line ends, JSON escapes, what a cut left, and the parts in the index', async () => {
    const admin = await newAdmin();
    const leak = 'WombatsJuggling"\\Zq7\nNarwhalsPainting';
    const [titled, agent] = [await Agent.start(admin), await Agent.start(admin, { cwd: '/tmp/x', git: null })];
    await titled.turn(`${'x'.repeat(64)}${leak}`);
    await agent.send(say(leak.replace('\n', '\r\n')), tool('Bash', {}, `Error: ${JSON.stringify({ leak })}`, true));
    await world.pass(MINUTE, admin);
    expect((await titled.read()).title).toMatch(/Wombats\w+…$/);
    expect(await columnsHolding(world, 'narwhal')).toContain('search_postings.term');

    await erase(admin, leak);

    await expectGone('wombat');
    await expectGone('narwhal');
    expect((await titled.read()).title).toBe(`${'x'.repeat(64)}${ERASED}…`);
  });

  it("drops a memory's vectors, and has its clean text embedded", async () => {
    const [admin, leak, endpoint] = [await newAdmin(), `walrus${newLeak()}`, await startEmbeddingEndpoint()];
    await Store.create(admin, { '/a.md': `Deploy with ${leak}` });
    await publish(admin, { embedding: endpoint.embedding });
    await embedded(admin);
    const vectors = () => world.sql('SELECT FROM search_vectors WHERE tenant_id = $1', admin.about.tenantId);
    expect(await vectors()).toHaveLength(1);
    let answer;
    const held = new Promise((resolve) => (answer = resolve));
    endpoint.before = () => held;

    await erase(admin, leak);

    expect(await vectors()).toEqual([]);
    answer();
    await embedded(admin).finally(endpoint.close);
    expect(endpoint.inputs().slice(1)).toEqual([expect.stringContaining(`Deploy with ${ERASED}`)]);
  });

  it('moves a memory whose clean path is taken, also in an archived store of a full tenant', async () => {
    const [admin, leak] = [await newAdmin(), newLeak()];
    const store = await Store.create(admin, { [`/${ERASED}.md`]: 'first' });
    const { id } = await store.write(`/${leak}.md`, 'second');
    await admin.post(`${store.route}/archive`);
    await world.sql('UPDATE tenants SET storage_bytes = 1 WHERE id = $1', admin.about.tenantId);

    await erase(admin, leak);

    expect(await store.files()).toEqual({ [`/${ERASED}.md`]: 'first', [`/${id}.md`]: 'second' });
  });

  it('is finished by a repeat after it was cut short, and keeps the string out meanwhile', async () => {
    const [admin, leak] = [await newAdmin(), newLeak()];
    const agent = await Agent.start(admin);
    const event = say(leak, { key: leak });
    await agent.send(event);
    await Store.create(admin, { '/a.md': leak });
    const gate = await world.holdLock(admin, 'session', agent.id);
    const first = admin.request('POST', '/v1/erasures', { text: leak });
    await gate.untilBlocked(1);
    await world.sql(
      `SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`,
    );
    expect((await first.finally(() => gate.release())).status).toBe(503);
    const [entry] = await admin.list('/v1/erasures');
    await agent.send(event);
    expect([entry.state, await said(agent)]).toEqual(['unfinished', [leak, ERASED]]);

    await erase(admin, leak);

    expect(await admin.list('/v1/erasures')).toMatchObject([{ id: entry.id, state: 'finished' }]);
    await expectGone(leak);
  });

  it('waits for a writer that began before it, and cleans what that wrote', async () => {
    const [admin, leak] = [await newAdmin(), newLeak()];
    const agent = await Agent.start(admin);
    const gate = await world.holdLock(admin, 'session', agent.id);

    const [, report] = await gate.race(
      () => agent.turn(leak),
      () => erase(admin, leak),
    );

    expect([report.erasure.state, await said(agent)]).toEqual(['finished', [ERASED]]);
    await expectGone(leak);
  });

  it('keeps the edits that come between finding a row and cleaning it', async () => {
    const [admin, leak] = [await newAdmin(), newLeak()];
    const [first, store] = [await Store.create(admin, { '/a.md': 'a' }), await Store.create(admin, { '/a.md': leak })];
    const agent = await Agent.start(admin);
    await Promise.all([first.tryCreate('/a.md', leak), admin.post(agent.path, { metadata: { old: leak } })]);
    const gates = await Promise.all([
      world.holdLock(admin, 'storePaths', first.id),
      world.holdLock(admin, 'storePaths', store.id),
      world.holdLock(admin, 'session', agent.id),
    ]);
    const running = [erase(admin, leak)];
    await gates[0].untilBlocked(1);
    running.push(
      store.write('/a.md', 'More.', { append: true }),
      admin.post(agent.path, { metadata: { new: 'kept' } }),
    );
    await Promise.all([gates[1].untilBlocked(1), gates[2].untilBlocked(1)]);

    for (const [index, gate] of gates.entries()) {
      await gate.release();
      await gates[index + 1]?.untilBlocked(2);
    }
    await Promise.all(running);

    expect(await store.files()).toEqual({ '/a.md': `${ERASED}\nMore.` });
    expect((await agent.read()).metadata).toEqual({ old: ERASED, new: 'kept' });
    await expectGone(leak);
  });
});

describe('an erased string stays out', () => {
  it('of a replay, a title and a handoff, on a server that has already written for the tenant', async () => {
    const [admin, leak, other] = [await newAdmin(), newLeak(), await world.startServer()];
    const agent = await Agent.start(admin.via(other));
    const spool = [say(`Use ${leak}`, { key: `1-${leak}` }), reply(`Used ${leak}`, { key: '2' })];
    await agent.send(spool);
    await erase(admin, leak);

    const answer = await agent.send(spool, say(`Again ${leak}`));
    const fresh = await Agent.working(agent.member, `${'x'.repeat(66)}${leak}`, {
      title: leak,
      cwd: `/${leak}`,
      git: null,
    });
    await agent.member.post(agent.path, { title: `On ${leak}`, group: leak, metadata: { [leak]: leak } });
    const handoff = await agent.member.post('/v1/handoffs', { summary: `Use ${leak}`, next_steps: [leak] });
    await world.pass(MINUTE, admin);

    expect(await said(agent)).toEqual([`Use ${ERASED}`, `Again ${ERASED}`]);
    expect([(await fresh.read()).title, handoff.summary]).toEqual([ERASED, `Use ${ERASED}`]);
    expect(JSON.stringify(answer)).not.toContain(leak);
    await expectGone(leak.slice(0, 12));
    await other.close();
  });

  it("of an event's text, and not of its time", async () => {
    const [admin, at] = [await newAdmin(), world.clock.now().toISOString()];
    await erase(admin, at.slice(0, 10));
    const agent = await Agent.start(admin);

    const { data } = await agent.send(say(`Born on ${at.slice(0, 10)}`, { processed_at: at }));

    expect(data).toMatchObject([{ processed_at: at, content: [{ text: `Born on ${ERASED}` }] }]);
  });

  it("of a model's reply, also while that is streamed in pieces", async () => {
    const leak = newLeak();
    let [second, last] = [() => {}, () => {}];
    const pauses = [new Promise((go) => (second = go)), new Promise((go) => (last = go))];
    const pieces = [`${'.'.repeat(40)}${leak.slice(0, 9)}`, pauses[0], `${leak.slice(9)}${'!'.repeat(40)}`, pauses[1]];
    const { admin, model } = await hostedTeam(world, [{ think: `Hm, ${leak}`, say: pieces }, { say: 'Fine.' }]);
    await erase(admin, leak);
    const session = await Hosted.start(admin);
    const previews = `SELECT string_agg(text::json #>> '{}', '' ORDER BY position) AS text FROM session_previews
                       WHERE session_id = $1 AND type = 'agent.message'`;
    const shown = async () => (await world.sql(previews, session.id))[0].text;

    await until('a piece is shown', shown);
    second();
    await until('the next is shown', async () => (await shown()).includes('!'));
    expect(await shown()).toMatch(new RegExp(`^\\.{40}${ERASED}!+$`));
    last();
    await session.idle();
    await session.turn('Go on.');

    expect(textOf((await session.event('agent.message')).content)).toContain(ERASED);
    expect(JSON.stringify(model.requests.at(-1))).not.toMatch(/quokka|signed/);
    await expectGone(leak);
  });

  it('of synced folders, which take the clean text, whether untouched, edited or new', async () => {
    const [admin, leak] = [await newAdmin(), newLeak()];
    const files = { '/a.md': `one\n\n${leak}\n`, [`/${leak}.md`]: 'named' };
    const store = await Store.create(admin, files);
    const [untouched, edited, copy] = [new Folder(store), new Folder(store), new Folder(store)];
    await Promise.all([untouched.sync(), edited.sync()]);
    edited.write({ '/a.md': `two\n\n${leak}\n` });
    copy.write({ ...files, '/new.md': leak });

    await erase(admin, leak);
    for (const folder of [untouched, copy, edited, untouched, copy]) await folder.sync();

    const clean = { '/a.md': `two\n\n${ERASED}\n`, [`/${ERASED}.md`]: 'named', '/new.md': ERASED };
    expect([await store.files(), untouched.files(), edited.files(), copy.files()]).toEqual(Array(4).fill(clean));
    expect(await store.conflicts()).toEqual([]);
    await expectGone(leak);
  });

  it('of a git link, which is reported and pushes the clean text', async () => {
    const [repo, store, leak] = [host.newRepo(), await LinkedStore.create(world, { token: TOKEN }), newLeak()];
    await store.write('/a.md', `Use ${leak}`);
    await store.write(`/${leak}.md`, 'named');
    const link = await store.link({ kind: 'git', url: repo.url, token: { secret: 'token' } });

    expect((await erase(store.admin, leak)).recipients.links).toMatchObject([{ id: link.id }]);
    await until('the link has pushed', async () => (await store.settled()).pending_changes === 0);
    expect(repo.files()).toEqual({ 'a.md': `Use ${ERASED}`, [`${ERASED}.md`]: 'named' });
    repo.push({ 'b.md': leak });
    await store.sync();

    expect(repo.files()['b.md']).toBe(ERASED);
    expect(await store.conflicts()).toEqual([]);
    await expectGone(leak);
  });

  it('until it is lifted, for as many strings as the limit allows', async () => {
    const [admin, leak] = [await newAdmin(), newLeak()];
    const { erasure } = await erase(admin, leak);
    await world.sql(
      `INSERT INTO erasures SELECT tenant_id, id || n, length, 'lost', created_by, created_at FROM erasures,
              generate_series(2, $2) n WHERE id = $1`,
      erasure.id,
      LIMITS.erasures,
    );
    expect((await admin.request('POST', '/v1/erasures', { text: newLeak() })).code).toBe('limit_exceeded');
    const store = await Store.create(admin, { '/before.md': leak });

    await admin.delete(`/v1/erasures/${erasure.id}`);
    await store.write('/after.md', leak);

    expect(await store.files()).toEqual({ '/before.md': ERASED, '/after.md': leak });
    await world.sql(`DELETE FROM erasures WHERE sealed = 'lost'`);
    await erase(admin, leak);
    const actions = (await admin.list('/v1/audit?action=erasure&order=asc')).map(({ action }) => action);
    expect(actions.slice(0, 3)).toEqual(['erasure.begin', 'erasure.finish', 'erasure.lift']);
  });

  it('wherever a plain search would find it', () => {
    let seed = 7;
    const random = (below: number) => (seed = (seed * 48_271) % 2_147_483_647) % below;
    const words = (count: number) => Array.from({ length: count }, () => ['a', 'b', 'é', '😀'][random(4)]).join('');
    for (let round = 0; round < 200; round++) {
      const leak = words(8 + random(30));
      const text = Array.from({ length: 12 }, () => [leak, leak.slice(0, -2), words(random(9))][random(3)]).join('');

      expect(replacerOf([fingerprintOf(leak)])(text)).toBe(text.replaceAll(leak, ERASED));
    }
  });
});

describe('carryover erase', () => {
  it('takes the string from a pipe or a file and never an argument, and it stays out of a repeated import', async () => {
    const [admin, leak] = [await newAdmin(), newLeak()];
    const laptop = await Laptop.of(admin);
    const transcript = (id: string) =>
      save(
        join(laptop.folder, `.claude/projects/-shop/${id}.jsonl`),
        claudeRecords(id, laptop.repository, [leak, 'Ok.']),
      );
    const first = transcript('first');
    await laptop.json('import', first);
    const file = save(join(laptop.folder, 'leak.txt'), Buffer.from(`\ufeff${leak}\r\n`, 'utf16le'));

    const [refused, looked] = await Promise.all([laptop.run('erase', leak), laptop.pipe(`${leak}\n`, 'erase')]);
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("shell's history") });
    expect(looked.stdout).toMatch(/Found in:[^]*session_events[^]*Nothing was erased/);
    expect(await admin.list('/v1/erasures')).toEqual([]);
    const erased = await laptop.run('erase', '--file', file, '--yes');
    await laptop.json('import', first, transcript('second'));

    expect(JSON.stringify([refused, looked, erased])).not.toContain(leak);
    for (const id of ['first', 'second']) expect(await laptop.conversation({ id })).toEqual([ERASED, 'Ok.']);
    await expectGone(leak);
    const [{ id }] = (await laptop.json('erase', '--list')).data;
    expect(erased).toMatchObject({ code: 0, stdout: expect.stringContaining(`kept out as ${id}`) });
    expect((await laptop.run('erase', '--list')).stdout).toContain(admin.about.email);
    expect((await laptop.run('erase', '--lift', id)).code).toBe(0);
    expect(await admin.list('/v1/erasures')).toEqual([]);
  });
});

// Last, since it moves the whole installation to another key.
it('shows an erasure as unreadable under a new master key, until the keys are rotated', async () => {
  const [admin, leak, env] = [await newAdmin(), newLeak(), { CARRYOVER_SECRET_KEY: 'another made-up master key' }];
  await erase(admin, leak);
  const moved = admin.via(await world.startServer({ env }));
  expect(await moved.list('/v1/erasures')).toMatchObject([{ state: 'unreadable' }]);

  const config = world.config({ ...env, CARRYOVER_PREVIOUS_SECRET_KEY: MASTER_KEY });
  const operator = await openAdmin(config, { log: new Log('silent') });
  await operator.keyRotation.run().finally(() => operator.close());

  expect(await moved.list('/v1/erasures')).toMatchObject([{ state: 'finished' }]);
  expect(await said(await Agent.working(moved, leak))).toEqual([ERASED]);
});
