// The memory routes of the Managed Agents API, through the official SDK as it is published.
import { createHash } from 'node:crypto';
import {
  AuthenticationError,
  BadRequestError,
  ConflictError,
  NotFoundError,
  PermissionDeniedError,
} from '@anthropic-ai/sdk';
import { describe, expect, it } from '@jest/globals';
import { Memory, MemoryStore, MemoryVersion } from '#libs/contract';
import { all, sdkOf, Store } from './support/memory.js';
import { MINUTE, useWorld } from './support/world.js';

const world = useWorld({ worker: false });

const hash = (text: string) => createHash('sha256').update(text).digest('hex');
const guard = (text: string) => ({ type: 'content_sha256' as const, content_sha256: hash(text) });

async function setUp(files: Record<string, string> = {}) {
  const member = await world.newMember();
  const store = await Store.create(member, files);
  const stores = sdkOf(member);
  const { memories, memoryVersions: versions } = stores;
  return { member, store, stores, memories, versions, id: store.id, inStore: { memory_store_id: store.id } };
}

/** The `error` of the answer, after checking which class the SDK made of it. */
async function refusal(call: Promise<unknown>, errorClass: unknown) {
  const error = await call.then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(errorClass);
  return error.error.error;
}

describe('stores', () => {
  it('are created, read and patched', async () => {
    const { stores } = await setUp();
    const created = await stores.create({ name: 'Ünï notes', description: 'about', metadata: { a: '1', b: '2' } });
    expect(MemoryStore.parse(created)).toMatchObject({
      id: expect.stringMatching(/^memstore_/),
      kind: 'custom',
      project_id: null,
      archived_at: null,
    });
    expect(await stores.retrieve(created.id)).toEqual(created);
    expect(await stores.create({ name: 'Ünï notes' })).toMatchObject({ description: '', metadata: {} });

    const patched = await stores.update(created.id, { description: '', metadata: { a: null, c: '3' }, name: null });

    expect([patched.name, patched.description, patched.metadata]).toEqual(['Ünï notes', '', { b: '2', c: '3' }]);
  });

  it('count metadata pairs after the patch', async () => {
    const { stores } = await setUp();
    const metadata = Object.fromEntries(Array.from({ length: 16 }, (_, index) => [`k${index}`, 'v']));
    const { id } = await stores.create({ name: 'full', metadata });

    expect((await stores.update(id, { metadata: { k0: null, new: 'v' } })).metadata.new).toBe('v');
    expect((await refusal(stores.update(id, { metadata: { more: 'v' } }), BadRequestError)).message).toContain('16');
  });

  it('refuse a name, description or metadata that is out of bounds', async () => {
    const { stores } = await setUp();
    const bad = [
      { name: '' },
      { name: 'x'.repeat(256) },
      { name: 'a\nb' },
      { description: 'x'.repeat(1025) },
      { metadata: { '': 'v' } },
      { metadata: { ['k'.repeat(65)]: 'v' } },
      { metadata: { k: 'v'.repeat(513) } },
    ];

    for (const fields of bad) {
      const { message } = await refusal(stores.create({ name: 'fine', ...fields }), BadRequestError);
      expect(message).toContain(Object.keys(fields)[0]);
    }
  });

  it('move updated_at on their own edits and on archive, not on writes to memories', async () => {
    const { stores, store, id } = await setUp();
    const times = [(await stores.retrieve(id)).updated_at];
    for (const step of [
      () => store.write('/a', ''),
      () => stores.update(id, { name: 'new' }),
      () => stores.archive(id),
      () => stores.archive(id),
    ]) {
      world.clock.advance(MINUTE);
      await step();
      times.push((await stores.retrieve(id)).updated_at);
    }

    expect(times.slice(1).map((time, index) => time > times[index])).toEqual([false, true, true, false]);
  });

  it('are listed newest first in pages, by time, and archived ones only when asked', async () => {
    const stores = sdkOf(await world.newMember());
    const made = [];
    for (const name of ['a', 'b', 'c']) {
      world.clock.advance(MINUTE);
      made.push(await stores.create({ name }));
    }
    await stores.archive(made[0].id);
    const names = async (query = {}) => (await all(stores.list({ limit: 1, ...query }))).map(({ name }) => name);

    expect(await names()).toEqual(['c', 'b', 'shared']);
    expect(await names({ include_archived: true })).toEqual(['c', 'b', 'a', 'shared']);
    expect(await names({ 'created_at[gte]': made[1].created_at, 'created_at[lte]': made[1].created_at })).toEqual([
      'b',
    ]);
  });

  it('once archived take no edit or write, but can be read, pruned, redacted and deleted', async () => {
    const { stores, memories, versions, id, inStore } = await setUp();
    const memory = await memories.create(id, { path: '/a', content: 'one' });
    expect((await stores.archive(id)).archived_at).toEqual(expect.any(String));

    for (const write of [
      () => stores.update(id, { name: 'new' }),
      () => memories.create(id, { path: '/b', content: '' }),
      () => memories.update(memory.id, { ...inStore, content: 'two' }),
    ]) {
      expect((await refusal(write(), BadRequestError)).details.error_code).toBe('memory_store_archived');
    }
    expect((await memories.retrieve(memory.id, inStore)).content).toBe('one');
    await memories.delete(memory.id, inStore);
    expect((await versions.redact(memory.memory_version_id, inStore)).path).toBeNull();
    expect(await stores.delete(id)).toEqual({ id, type: 'memory_store_deleted' });
  });

  it('take their memories, versions, conflicts and index with them when deleted', async () => {
    const { stores, store, id } = await setUp({ '/quokka.md': 'quokka' });
    await store.tryCreate('/quokka.md', 'another quokka');
    expect(await world.dump()).toContain('quokka');

    await stores.delete(id);

    expect(await world.dump()).not.toContain('quokka');
    await refusal(stores.retrieve(id), NotFoundError);
    await refusal(stores.delete(id), NotFoundError);
  });
});

describe('memories', () => {
  it.each([
    ['nothing', ''],
    ['a BOM and CRLF', '\ufeff---\r\ntitle: x\r\n---\r\nline \r\n\r'],
    ['any Unicode form', 'e\u0301 \u00e9 \u{1F680} \u2028 \x1b[0m \\u0000 \uffff'],
    ['exactly the most bytes', 'é'.repeat(51_200)],
  ])('come back byte for byte: %s', async (_, content) => {
    const { memories, id, inStore } = await setUp();

    const created = await memories.create(id, { path: '/Ünï/a b.md', content });

    expect(Memory.parse(created)).toMatchObject({
      content: null,
      content_sha256: hash(content),
      content_size_bytes: Buffer.byteLength(content),
    });
    expect(await memories.retrieve(created.id, inStore)).toEqual({ ...created, content });
  });

  it('hold content by view', async () => {
    const { memories, id, inStore } = await setUp();
    const created = await memories.create(id, { path: '/a', content: 'one', view: 'full' });

    expect(created.content).toBe('one');
    expect((await memories.retrieve(created.id, { ...inStore, view: 'basic' })).content).toBeNull();
    expect((await memories.update(created.id, { ...inStore, content: 'two' })).content).toBeNull();
    expect((await memories.update(created.id, { ...inStore, content: 'three', view: 'full' })).content).toBe('three');
    expect(await all(memories.list(id))).toMatchObject([{ content: null, content_sha256: hash('three') }]);
    expect(await all(memories.list(id, { view: 'full' }))).toMatchObject([{ content: 'three' }]);
  });

  it('refuse a bad path or bad content with 400, and name the cause', async () => {
    const { memories, store, id } = await setUp();
    const bad = [
      ...[
        ['a', 'start with /'],
        ['', 'start with /'],
        ['/', 'end with /'],
        ['/a/', 'end with /'],
        ['/a//b', 'empty'],
        ['/./a', 'segment'],
        ['/a/..', 'segment'],
        ['/a'.repeat(21), '20 segments'],
        [`/${'é'.repeat(512)}`, '1024 bytes'],
        ['/e\u0301', 'NFC'],
        ['/a\n', 'control'],
        ['/a\u200b', 'format'],
        ['/a\u2028', 'format'],
        ['/a\0', 'NUL'],
      ].map(([path, cause]) => ({ path, content: '', cause })),
      ...[
        [`${'é'.repeat(51_200)}x`, '102400 bytes'],
        ['a\0', 'NUL'],
        ['\ud83d', 'surrogate'],
        [null, 'content'],
      ].map(([content, cause]) => ({ path: '/a', content, cause })),
    ];

    for (const { cause, ...memory } of bad) {
      expect((await refusal(memories.create(id, memory), BadRequestError)).message).toContain(cause);
    }
    const good = ['/a'.repeat(20), `/${'é'.repeat(511)}x`, '/...', '/.b/..c', '/B', '/b', '/%_\\'];
    for (const path of good) await memories.create(id, { path, content: '' });
    expect(Object.keys(await store.files()).toSorted()).toEqual(good.toSorted());
  });

  it.each(['/notes/a.md', '/notes', '/notes/a.md/deep/er'])(
    'are neither created nor renamed at %s while /notes/a.md exists',
    async (path) => {
      const { memories, id, inStore } = await setUp();
      const first = await memories.create(id, { path: '/notes/a.md', content: 'first' });
      const other = await memories.create(id, { path: '/notes-old', content: 'other' });
      const expected = {
        type: 'memory_path_conflict_error',
        conflicting_path: '/notes/a.md',
        conflicting_memory_id: first.id,
      };

      expect(await refusal(memories.create(id, { path, content: 'second' }), ConflictError)).toMatchObject(expected);
      expect(await refusal(memories.update(other.id, { ...inStore, path }), ConflictError)).toMatchObject(expected);
    },
  );

  it('keep their id when renamed, also to above or below their own path, and free the old one', async () => {
    const { memories, store, id, inStore } = await setUp();
    const memory = await memories.create(id, { path: '/a', content: 'text' });

    for (const path of ['/a/b', '/a', '/c']) {
      expect(await memories.update(memory.id, { ...inStore, path, content: null })).toMatchObject({
        id: memory.id,
        path,
        created_at: memory.created_at,
      });
    }
    await memories.create(id, { path: '/a', content: 'new' });
    expect(await store.files()).toEqual({ '/a': 'new', '/c': 'text' });
  });

  it('are changed, renamed and deleted only while a precondition holds', async () => {
    const { memories, store, id, inStore } = await setUp();
    const memory = await memories.create(id, { path: '/a', content: 'one' });
    const two = await memories.update(memory.id, { ...inStore, content: 'two', precondition: guard('one') });
    const stale = { ...inStore, precondition: guard('one') };

    for (const change of [
      () => memories.update(memory.id, { ...stale, content: 'three' }),
      () => memories.update(memory.id, { ...stale, path: '/b' }),
      () => memories.delete(memory.id, { ...inStore, expected_content_sha256: hash('one') }),
    ]) {
      expect(await refusal(change(), ConflictError)).toMatchObject({
        type: 'memory_precondition_failed_error',
        details: { current_content_sha256: hash('two') },
      });
    }
    expect(await store.files()).toEqual({ '/a': 'two' });
    expect(await memories.update(memory.id, { ...stale, content: 'two', path: '/a' })).toEqual(two);
    expect(await memories.delete(memory.id, { ...inStore, expected_content_sha256: hash('two') })).toEqual({
      id: memory.id,
      type: 'memory_deleted',
    });
    await refusal(memories.update(memory.id, { ...inStore, content: 'back' }), NotFoundError);
    await refusal(memories.delete(memory.id, inStore), NotFoundError);
  });
});

describe('a list of memories', () => {
  const PATHS = ['/B', '/a-b', '/a.md', '/a/1', '/a/x/2', '/a/x/y/3', '/a/z', '/a0', '/é/4', '/\uff5e', '/\u{1F680}'];
  const filesAt = (paths: string[]) => Object.fromEntries(paths.map((path) => [path, 'text']));

  it('goes by path, and takes a prefix and a depth, at any page size', async () => {
    const { memories, id } = await setUp(filesAt(PATHS.toReversed()));

    for (const limit of [1, 2, 100]) {
      const paths = async (query = {}) => (await all(memories.list(id, { limit, ...query }))).map(({ path }) => path);
      expect(await paths()).toEqual(PATHS);
      expect(await paths({ path_prefix: '/a/' })).toEqual(['/a/1', '/a/x/2', '/a/x/y/3', '/a/z']);
      expect(await paths({ path_prefix: '/_/' })).toEqual([]);
      expect(await paths({ depth: 1 })).toEqual(['/B', '/a-b', '/a.md', '/a/', '/a0', '/é/', '/\uff5e', '/\u{1F680}']);
      expect(await paths({ path_prefix: '/a/', depth: 2 })).toEqual(['/a/1', '/a/x/2', '/a/x/y/', '/a/z']);
    }
    expect((await memories.list(id, { path_prefix: '/a/', depth: 1, limit: 2, view: 'full' })).data).toEqual([
      expect.objectContaining({ type: 'memory', path: '/a/1', content: 'text' }),
      { type: 'memory_prefix', path: '/a/x/' },
    ]);
  });

  it('has 20 items by default and in the full view, and skips none when earlier ones go', async () => {
    const { memories, versions, id, inStore } = await setUp(
      filesAt(Array.from({ length: 22 }, (_, index) => `/${index + 10}`)),
    );

    expect((await memories.list(id, { limit: 100 })).data).toHaveLength(22);
    expect((await memories.list(id, { limit: 100, view: 'full' })).data).toHaveLength(20);
    expect((await versions.list(id, { limit: 100, view: 'full' })).data).toHaveLength(20);
    const page = await memories.list(id);
    for (const index of [0, 19]) await memories.delete(page.data[index].id, inStore);
    expect((await page.getNextPage()).data.map(({ path }) => path)).toEqual(['/30', '/31']);
  });

  it('refuses a bad query', async () => {
    const { memories, id } = await setUp();

    for (const query of [
      { limit: 0 },
      { limit: 101 },
      { path_prefix: '/a' },
      { depth: -1 },
      { page: 'x' },
      { view: 'all' },
    ]) {
      expect((await refusal(memories.list(id, query), BadRequestError)).message).toContain(Object.keys(query)[0]);
    }
  });
});

describe('versions', () => {
  it('record each real change, none for a write of what is there, and outlive their memory', async () => {
    const { member, memories, versions, id, inStore } = await setUp();
    const first = await memories.create(id, { path: '/a', content: 'one' });
    expect(await memories.update(first.id, { ...inStore, content: 'one' })).toEqual(first);
    expect(await memories.update(first.id, inStore)).toEqual(first);
    await memories.update(first.id, { ...inStore, content: 'two' });
    await memories.update(first.id, { ...inStore, path: '/b' });
    await memories.delete(first.id, inStore);

    expect(await all(versions.list(id, { limit: 3, view: 'full' }))).toMatchObject([
      { operation: 'deleted', path: '/b', content: null, content_sha256: null, content_size_bytes: null },
      { operation: 'modified', path: '/b', content: 'two' },
      { operation: 'modified', path: '/a', content: 'two' },
      { operation: 'created', path: '/a', content: 'one', id: first.memory_version_id },
    ]);
    expect(MemoryVersion.parse(await versions.retrieve(first.memory_version_id, inStore))).toMatchObject({
      memory_id: first.id,
      content: 'one',
      created_by: { type: 'api_actor', api_key_id: member.about.keyId },
      author: { id: member.about.id, email: member.about.email },
      redacted_by: null,
    });
    expect(await versions.retrieve(first.memory_version_id, { ...inStore, view: 'basic' })).toMatchObject({
      content: null,
      content_sha256: hash('one'),
    });
  });

  it('are filtered by memory, operation, writer and time', async () => {
    const { member, store, versions, id } = await setUp();
    const colleague = await world.newMember({ beside: member });
    const a = await store.write('/a', 'a1');
    world.clock.advance(MINUTE);
    const b = await new Store(colleague, id).write('/b', 'b1');
    world.clock.advance(MINUTE);
    await store.write('/a', 'a2');
    const texts = async (query: object) =>
      (await all(versions.list(id, { view: 'full', ...query }))).map(({ content }) => content);

    expect(await texts({ memory_id: a.id })).toEqual(['a2', 'a1']);
    expect(await texts({ operation: 'created' })).toEqual(['b1', 'a1']);
    expect(await texts({ api_key_id: colleague.about.keyId })).toEqual(['b1']);
    expect(await texts({ 'created_at[gte]': b.updated_at })).toEqual(['a2', 'b1']);
    expect(await texts({ 'created_at[lte]': b.updated_at })).toEqual(['b1', 'a1']);
    expect(await texts({ session_id: 'sesn_none' })).toEqual([]);
    expect(await texts({ service_account_id: 'svac_none' })).toEqual([]);
  });

  it('can be redacted once they are not current, which leaves their text nowhere', async () => {
    const { member, store, memories, versions, inStore } = await setUp();
    const memory = await store.write('/a', 'harmless');
    await store.tryCreate('/a', 'wombat');
    const leak = await memories.update(memory.id, { ...inStore, content: 'wombat', path: '/wombat' });
    const { details } = await refusal(versions.redact(leak.memory_version_id, inStore), ConflictError);
    expect(details.error_code).toBe('memory_version_current');
    await memories.update(memory.id, { ...inStore, content: 'harmless', path: '/a' });
    const colleague = await world.newMember({ beside: member });

    const redacted = await sdkOf(colleague).memoryVersions.redact(leak.memory_version_id, inStore);

    expect(redacted).toMatchObject({
      content: null,
      path: null,
      content_sha256: null,
      content_size_bytes: null,
      redacted_at: expect.any(String),
      created_by: { api_key_id: member.about.keyId },
      redacted_by: { type: 'api_actor', api_key_id: colleague.about.keyId },
    });
    expect(await versions.retrieve(leak.memory_version_id, inStore)).toEqual(redacted);
    expect(await versions.redact(leak.memory_version_id, inStore)).toEqual(redacted);
    expect(await world.dump()).not.toContain('wombat');
  });
});

describe('access', () => {
  it('lets every member of the workspace read in full, a viewer not write, and nobody in without a key', async () => {
    const { member, store, id, inStore } = await setUp();
    const memory = await store.write('/a', 'text');
    const viewer = sdkOf(await world.newMember({ role: 'viewer', beside: member }));

    expect((await viewer.memories.retrieve(memory.id, inStore)).content).toBe('text');
    await refusal(viewer.memories.update(memory.id, { ...inStore, content: 'x' }), PermissionDeniedError);
    await refusal(sdkOf({ url: world.url, key: 'made-up' }).retrieve(id), AuthenticationError);
  });

  it('does not find a memory or a version through another store', async () => {
    const { member, store, memories, versions } = await setUp();
    const memory = await store.write('/a', 'text');
    const elsewhere = { memory_store_id: (await Store.create(member)).id };

    await refusal(memories.retrieve(memory.id, elsewhere), NotFoundError);
    await refusal(memories.update(memory.id, { ...elsewhere, content: 'x' }), NotFoundError);
    await refusal(memories.delete(memory.id, elsewhere), NotFoundError);
    await refusal(versions.retrieve(memory.memory_version_id, elsewhere), NotFoundError);
    await refusal(versions.redact(memory.memory_version_id, elsewhere), NotFoundError);
  });
});
