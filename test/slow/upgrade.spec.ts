// Opens what each release wrote. If this fails, mend the product: the recordings stand for users' data.
import { mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import { ERASED, textOf } from '#libs/contract';
import { emptyWorld } from '../support/archives.js';
import { startEmbeddingEndpoint } from '../support/embedding-endpoint.js';
import { ERASED_STRING, readAll, SECRET_KEY, timeless } from '../support/furnished.js';
import { Hosted } from '../support/hosted.js';
import { Machine } from '../support/machine.js';
import { Store } from '../support/memory.js';
import { startScriptedModel } from '../support/scripted-model.js';
import { until } from '../support/until.js';
import { Member } from '../support/world.js';
import { pointModelsAt, RELEASES, STAND_INS } from '../upgrade/releases.js';

const releases = readdirSync(RELEASES).filter((name) => /^\d/.test(name));
let world, model, endpoint;

beforeEach(async () => {
  [world, model, endpoint] = await Promise.all([
    emptyWorld(),
    startScriptedModel([{ say: 'Hi.' }]),
    startEmbeddingEndpoint(),
  ]);
});
afterEach(async () => {
  await Machine.disposeAll();
  await world.stop();
  model.close();
  endpoint.close();
});

describe.each(releases)('what %s wrote', (release) => {
  const file = (name: string) => join(RELEASES, release, name);
  const recorded = timeless(gunzipSync(readFileSync(file('recorded.json.gz'))).toString());

  const admin = (...args: string[]) =>
    new Machine({ DATABASE_URL: world.database.url, CARRYOVER_SECRET_KEY: SECRET_KEY }).json('admin', ...args);

  /** As of the day of the recording, so that nothing has expired. */
  async function serve(key = recorded.key) {
    await pointModelsAt(world, STAND_INS, { model: model.url, embedding: endpoint.embedding.base_url });
    world.clock.advance(Date.parse(recorded.at) - Date.now());
    return new Member((await world.startServer()).url, key, recorded.about);
  }

  async function expectWorking(member: Member) {
    expect(await readAll(member, Object.keys(recorded.readings))).toMatchObject(recorded.readings);
    expect(await world.sql(`SELECT FROM pg_namespace WHERE nspname LIKE 'carryover%'`)).toEqual([]);
    await world.startServer({ worker: true });
    const found = async (words: string) => (await member.get(`/v1/search?q=${words}`)).data.map(({ type }) => type);
    expect(await found('walrus')).toContain('memory');
    expect(await found('discount')).toContain('session');
    const store = await Store.create(member, { '/new.md': ERASED_STRING });
    expect(await store.files()).toEqual({ '/new.md': ERASED });
    expect(await new Hosted(member, recorded.hosted).turn('Still there?')).toEqual({ type: 'end_turn' });
  }

  /** Both before the jobs that a migration has left, and after them. */
  async function expectSharesFound(colleague: Member) {
    const found = async () => (await colleague.get('/v1/search?q=pelican+round&type=session&type=handoff')).data;
    const before = await found();
    expect(before.map(({ type }) => type).toSorted()).toEqual(['handoff', 'session']);
    await world.sql(`UPDATE outbox SET due_at = $1 WHERE kind = 'search.refile'`, recorded.at);
    await until('all is filed', async () => !(await world.sql(`SELECT FROM outbox WHERE kind = 'search.refile'`))[0]);
    expect(await found()).toEqual(before);
  }

  it("restores, and a member's machine carries on with its sign-in, spool and synced folder", async () => {
    expect(await admin('restore', file('backup.jsonl.gz'))).toMatchObject({
      tenants: ['acme', 'globex'],
      warning: null,
    });
    const member = await serve();
    await expectWorking(member);

    const laptop = new Machine();
    const root = realpathSync(laptop.folder);
    for (const [path, text] of Object.entries<string>(recorded.files)) {
      mkdirSync(dirname(join(root, path)), { recursive: true, mode: 0o700 });
      const local = text.replaceAll(STAND_INS.folder, root).replaceAll(STAND_INS.server, new URL(member.url).host);
      writeFileSync(join(root, path), local, { mode: 0o600 });
    }
    expect(JSON.stringify(await laptop.json('whoami'))).toContain('backend@acme.example');

    const colleague = new Member(member.url, laptop.signIn().key, recorded.about);
    await expectSharesFound(colleague);

    await laptop.json('flush');
    const [session] = await colleague.list('/v1/sessions?external_id=worked-offline');
    const said = await colleague.list(`/v1/sessions/${session.id}/events?types[]=user.message&types[]=agent.message`);
    expect(said.map(({ content }) => textOf(content))).toEqual(['Written while the server was away', 'And kept.']);

    // With no state to tell it that the file is known, it would keep this as a conflict.
    writeFileSync(join(root, 'notes/deploy.md'), 'Edited after the upgrade.');
    await laptop.run('sync', recorded.store, 'notes');
    expect((await new Store(member, recorded.store).files())['/deploy.md']).toBe('Edited after the upgrade.');
  });

  it('imports beside another tenant, and again as a copy', async () => {
    await admin('tenant', 'create', 'initech');
    const moved = await admin('tenant', 'import', file('tenant.jsonl.gz'));
    const copy = await admin('tenant', 'import', file('tenant.jsonl.gz'), '--copy', '--slug', 'trial');

    const counts = await world.sql('SELECT count(*) FROM session_events GROUP BY tenant_id');
    expect([copy.id === moved.id, counts]).toEqual([false, [counts[0], counts[0]]]);
    await expectWorking(await serve());
  });
});
