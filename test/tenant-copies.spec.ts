// A tenant and its imported copy have the same ids. What a process or a machine remembers of one must not reach the other.
import { join } from 'node:path';
import { afterEach, describe, expect, it } from '@jest/globals';
import { exportTenant, importTenant, verifyArchive } from '#libs/admin';
import { embedded, startEmbeddingEndpoint } from './support/embedding-endpoint.js';
import { Laptop } from './support/laptop.js';
import { Machine } from './support/machine.js';
import { Store } from './support/memory.js';
import { publish } from './support/team.js';
import { claudeRecords, save } from './support/transcripts.js';
import { Member, useWorld } from './support/world.js';

const world = useWorld({ env: { CARRYOVER_SECRET_KEY: 'a made-up master key' } });
afterEach(() => Machine.disposeAll());

/** The same admin, in a copy of the tenant as it is now. */
async function twinOf({ about }: Member) {
  const [file, tenant] = [join(new Machine().folder, 'export'), `${about.tenant}-copy`];
  await exportTenant(world.config(), about.tenant, file);
  const { id } = await importTenant(world.config(), await verifyArchive(file), { copy: true, slug: tenant });
  const { key } = await world.admin.createKey({ tenant, user: about.email, role: 'admin' });
  return new Member(world.url, key, { ...about, tenant, tenantId: id });
}

describe('a tenant', () => {
  it('is sent the notes and sessions that the same machine has tried out on its copy', async () => {
    const member = await world.newMember({ role: 'admin' });
    const store = await Store.create(member);
    const twin = await twinOf(member);
    const laptop = await Laptop.of(twin);
    save(join(laptop.folder, 'past/a.md'), 'A note.');
    save(join(laptop.folder, 'c1.jsonl'), claudeRecords('c1', laptop.folder, ['Fix the walrus', 'Fixed.']));
    const importAll = () => laptop.json('import', 'past', 'c1.jsonl', '--store', store.id);
    await importAll();
    const { session } = await member.post('/v1/sessions/attach', {
      harness: 'claude-code',
      external_id: 'c1',
      cwd: laptop.folder,
    });
    const events = `/v1/sessions/${session.id}/events`;
    await member.post(events, { events: Array(20).fill({ type: 'agent.thinking' }) });
    await member.post(`/v1/sessions/${session.id}/close`);

    laptop.signInAs(member);
    await importAll();

    expect(await store.files()).toEqual({ '/a.md': 'A note.' });
    expect(JSON.stringify(await member.list(events))).toContain('Fix the walrus');
  });

  it('shares no synced folder with its copy', async () => {
    const member = await world.newMember({ role: 'admin' });
    const store = await Store.create(member, { '/a.md': 'a' });
    const [twin, laptop] = await Promise.all([twinOf(member), Laptop.of(member)]);
    await laptop.json('sync', store.id, 'notes');
    save(join(laptop.folder, 'notes/a.md'), 'edited');

    laptop.signInAs(twin);
    const { code, stderr } = await laptop.run('sync', store.id, 'notes');
    laptop.signInAs(member);
    await laptop.json('sync', store.id, 'notes');

    expect([code, stderr]).toEqual([1, expect.stringContaining("another tenant's store")]);
    expect([await store.files(), await new Store(twin, store.id).files()]).toEqual([
      { '/a.md': 'edited' },
      { '/a.md': 'a' },
    ]);
  });

  it('goes on searching by meaning when the embedding model has kept its copy waiting', async () => {
    const [member, endpoint] = await Promise.all([world.newMember({ role: 'admin' }), startEmbeddingEndpoint()]);
    await Store.create(member, { '/a.md': 'We deploy on Tuesdays.' });
    await publish(member, { embedding: endpoint.embedding });
    await embedded(member);
    const twin = await twinOf(member);
    await embedded(twin);
    const impatient = await world.startServer({ env: { CARRYOVER_EMBEDDING_WAIT: '1s' } });
    const warningsFor = async (one: Member) => (await one.via(impatient).get('/v1/search?q=deploy')).warnings;

    endpoint.before = () => new Promise(() => undefined);
    const ofTwin = await warningsFor(twin);
    endpoint.before = undefined;
    const ofMember = await warningsFor(member);
    await impatient.close();
    endpoint.close();

    expect([ofTwin, ofMember]).toMatchObject([[{ code: 'semantic_unavailable' }], []]);
  });
});
