import { beforeAll, describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { SearchHit } from '#libs/contract';
import { sha256 } from '#libs/platform';
import { Store } from './support/memory.js';
import { DAY, useWorld, type Member } from './support/world.js';

const world = useWorld({ worker: false });

const ask = (member: Member, q: string, rest = '') =>
  member.request('GET', `/v1/search?${new URLSearchParams({ q })}${rest}`);

async function search(member: Member, q: string, rest = ''): Promise<SearchHit[]> {
  const { status, body } = await ask(member, q, rest);
  expect(status).toBe(200);
  return body.data;
}

const paths = async (member: Member, q: string, rest = '') => (await search(member, q, rest)).map(({ path }) => path);

async function memberWith(files: Record<string, string>) {
  const member = await world.newMember();
  return { member, store: await Store.create(member, files) };
}

const FILLER = 'Nothing of note happened during that long quiet afternoon. '.repeat(8);

describe('any query text', () => {
  // The decoy has the same words, more often and in less text, so BM25 alone would put it first.
  const literals = [
    ['db-01', 'restart db-01.prod.example first', 'db 01 db 01 01-db'],
    ['TODO: fix', 'left a todo: fix the retry', 'fix todo, todo fix: TODO'],
    ['say "hi', 'they say "hi there"', 'hi, say say hi "'],
    ['(a', 'call max(a, b)', 'a a a ( ( ('],
    ['C++', 'written in C++17', 'C, C and C + +'],
    ['C#', 'ported to C#', '# C c c'],
    ['2026-03-31', 'due at 2026-03-31T10:00', '31 03 2026, 2026-31-03'],
    ['a & !', 'the mask is a & !b', '! & a ! & a'],
    ['=>', 'use (x)=>{}', '> = > = >='],
    ['to be or not to be', 'asks: To be or not to be?', 'be not, or be to, to not be or'],
    ['src/auth/tokenStore.ts', 'see ./libs/src/auth/tokenStore.ts:12', 'auth src ts tokenStore token store'],
    ['<UserRecord>', 'returns Promise<UserRecord>', 'UserRecord UserRecord user record'],
    ['UserById', 'call getUserById now', 'user id, user by id'],
    ['100%_done\\', 'log says 100%_done\\ twice', 'done 100 done 100'],
    ['"connection pool"', 'size the connection pool', 'pool connection, pool connection'],
    ['数据库连接', '修复了数据库连接超时', '连接，库连，据库，数据'],
  ];
  const forms = [
    ['连接', '修复了数据库连接超时'],
    ['库', '修复了数据库连接超时'],
    ['タイムアウト', 'データベース接続のタイムアウトを修正した'],
    ['接続', 'データベース接続のタイムアウトを修正した'],
    ['データ', 'ﾃﾞｰﾀを保存'],
    ['연결', '데이터베이스 연결이 끊어졌습니다'],
    ['연결', '데이터베이스 연결이 끊어졌습니다'.normalize('NFD')],
    ['ฐานข้อมูล', 'แก้ไขการเชื่อมต่อฐานข้อมูลแล้ว'],
    ['redis', '使用Redis缓存'],
    ['cafe', 'Le Café est fermé'],
    ['FERMÉ', 'le cafe est ferme'],
    ['résumé', 'my résumé'.normalize('NFD')],
    ['strasse', 'Hauptbahnhof, Straße 5'],
    ['база', 'База данных'],
    ['api', 'the ＡＰＩ is up'],
    ['getUserById', 'call get_user_by_id'],
    ['getuserbyid', 'call getUserById'],
    ['user', 'call getUserById'],
    ['server', 'an HTTPServer'],
    ['retries', 'set MAX_RETRIES'],
    ['ECONNRE', 'read ECONNRESET'],
    ['choose', 'we chose Redis'],
    ['deploying', 'it was deployed'],
    ['who deployed this?', 'Deployments are by whoever deploys'],
    ['x', 'solve for x'],
    ['7', 'port 7 is echo'],
    ['the', 'The end'],
    ['&', 'this & that'],
    ['🚀', 'shipped🚀today'],
    ['f'.repeat(99), `key ${'f'.repeat(99)}`],
    ['3eb6f2c', 'fixed in 3eb6f2c585f5'],
    ['v1.2', 'since v1.2.3'],
    ['oauth', 'uses OAuth2'],
  ];
  let member: Member;
  beforeAll(async () => {
    member = await world.newMember();
  });

  it.each(literals)('puts the memory that holds %s as typed first, and shows it', async (q, text, decoy) => {
    const store = await Store.create(member, { '/target': `${FILLER}${text} ${FILLER}`, '/decoy': decoy });

    const [first] = await search(member, q, `&memory_store_id=${store.id}`);

    expect(first).toMatchObject({ path: '/target', snippet: expect.stringContaining(text) });
  });

  it('puts it first too from behind a hundred that have its words more often', async () => {
    const decoys = Array.from({ length: 100 }, (_, number) => [`/${number}`, 'full pool, full pool']);
    const store = await Store.create(member, { ...Object.fromEntries(decoys), '/target': `${FILLER}the pool is full` });

    expect(await paths(member, 'pool is full', `&memory_store_id=${store.id}&limit=1`)).toEqual(['/target']);
  });

  it.each(forms)('finds %s in %s', async (q, text) => {
    const store = await Store.create(member, { '/target': text, '/other': 'unrelated words' });

    expect(await search(member, q, `&memory_store_id=${store.id}`)).toMatchObject([{ path: '/target', snippet: text }]);
  });

  it('does not take a name for another that differs in its number', async () => {
    const store = await Store.create(member, { '/a': 'worker12', '/b': 'worker13' });

    expect(await paths(member, 'worker12', `&memory_store_id=${store.id}`)).toEqual(['/a']);
  });

  it('is never an error, and finds a memory that holds it between spaces', async () => {
    const store = await Store.create(member);
    const unit = fc.oneof(
      fc.string({ unit: 'grapheme', maxLength: 2 }),
      fc.string({ maxLength: 3 }),
      fc.constantFrom(...'" \' \\ { } , NULL 连 の 연 é the İ ß'.split(' '), ' '),
    );
    await fc.assert(
      fc.asyncProperty(fc.string({ unit, minLength: 1, maxLength: 6 }), async (q) => {
        fc.pre(/[\p{L}\p{N}\p{P}\p{S}]/u.test(q));
        await store.write('/z', `before ${q} after`);
        expect(await paths(member, q, `&memory_store_id=${store.id}`)).toEqual(['/z']);
      }),
      { seed: 1, numRuns: 120 },
    );
    for (const q of [' ', '\0', '\u0301', '\u200b']) expect(await search(member, q)).toEqual([]);
  });
});

describe('ranking', () => {
  it('scores by BM25', async () => {
    const { member } = await memberWith({
      '/1': 'otter otter heron',
      '/2': 'otter badger stoat vole newt',
      '/3': 'heron',
    });
    // Lengths count the path's word too: 4, 6 and 2.
    const bm25 = (frequency: number, length: number) =>
      (Math.log(1 + 1.5 / 2.5) * frequency * 2.2) / (frequency + 1.2 * (0.25 + (0.75 * length) / 4));

    const hits = await search(member, 'otter', '&explain=true');

    // The index keeps a length to within 3%.
    expect(hits.map((hit) => SearchHit.parse(hit))).toMatchObject([
      { type: 'memory', path: '/1', explain: { bm25: expect.closeTo(bm25(2, 4), 1.8) } },
      { type: 'memory', path: '/2', explain: { bm25: expect.closeTo(bm25(1, 6), 1.8) } },
    ]);
  });

  it('counts the path, the title and the tags, and not the names of front matter fields', async () => {
    const { member } = await memberWith({
      '/runbooks/failover.md': 'Promote the replica.',
      '/b.md': '---\ntitle: Failover\ntags: [postgres]\ntier: procedural\n---\nPromote the replica.',
      '/c.md': 'Promote a failover.',
    });

    expect((await paths(member, 'failover')).slice(2)).toEqual(['/c.md']);
    expect(await paths(member, 'postgres')).toEqual(['/b.md']);
    expect(await paths(member, 'tier')).toEqual([]);
    expect((await paths(member, 'runbooks/failover.md'))[0]).toBe('/runbooks/failover.md');
  });

  it('gives the same text the same score in a small store and a large one', async () => {
    const { member } = await memberWith({ '/a': 'otter heron' });
    await Store.create(member, { '/a': 'otter heron', '/b': 'badger', '/c': 'stoat', '/d': 'vole' });

    const [one, other] = await search(member, 'otter');

    expect(one.memory_store_id).not.toBe(other.memory_store_id);
    expect(one.score).toBe(other.score);
  });

  it('shows the passage with most of the query in it', async () => {
    const text = `An otter. ${FILLER}The heron chased the otters away. ${FILLER}A heron.`;
    const { member } = await memberWith({ '/a': text });

    const [{ snippet }] = await search(member, 'otter heron');

    expect(snippet).toMatch(/^…\S.* The heron chased the otters away\. .*\S…$/);
    expect(text).toContain(` ${snippet.slice(1, -1)} `);
    expect(snippet.length).toBeLessThanOrEqual(242);
  });

  it('finds the passage far into a long memory, by any form of the word', async () => {
    const { member } = await memberWith({ '/a': `${FILLER.repeat(100)}The Café was happy. ${FILLER.repeat(100)}` });

    for (const q of ['happiness', 'cafes'])
      expect((await search(member, q))[0].snippet).toContain('The Café was happy.');
  });

  it('prefers the words in one passage, and side by side, to the same words all over', async () => {
    const lines = (...parts: string[]) => parts.join(`\n${'and so on\n'.repeat(8)}`);
    const { member } = await memberWith({
      '/1': lines('cache warming', 'daily', 'late'),
      '/2': lines('warming late cache', 'daily', 'and'),
      '/3': lines('cache', 'daily late', 'warming'),
    });

    const hits = await search(member, 'Why is the cache not warmed?', '&explain=true');

    expect(hits.map(({ path }) => path)).toEqual(['/1', '/2', '/3']);
    expect(new Set(hits.map(({ explain }) => explain.bm25)).size).toBe(1);
  });

  it('explains its terms and each score, and marks what matched', async () => {
    const { member } = await memberWith({
      '/a': '🚀 She <b>wrote</b> getUserById',
      '/b': 'ECONNRESET',
      '/c': 'a user',
    });

    const { data, explain } = (await ask(member, 'who writes users econn', '&explain=true')).body;

    expect(explain).toMatchObject({
      documents: 3,
      terms: [
        { term: 'write', documents: 1 },
        { term: 'user', documents: 2 },
        { term: 'econn', prefix: true },
      ],
    });
    for (const { score, explain: parts } of data) expect(score).toBeCloseTo(parts.bm25 + parts.passage, 3);
    const marked = data.map(({ snippet, highlights }) => highlights.map(({ start, end }) => snippet.slice(start, end)));
    expect(marked.toSorted()).toEqual([['ECONNRESET'], ['user'], ['wrote', 'User']]);
  });

  it('demands what is in quotes, across a line break, and says so if it had to give that up', async () => {
    const { member } = await memberWith({
      '/held': 'The Connection\n  pool of Redis',
      '/apart': 'redis pool connection',
    });

    for (const q of ['"connection pool"', 'redis “connection pool”']) expect(await paths(member, q)).toEqual(['/held']);
    expect(await paths(member, '"redis connection"')).toEqual([]);
    expect((await ask(member, 'pool "redis connection"')).body).toMatchObject({
      data: { length: 2 },
      warnings: [{ code: 'quotes_ignored' }],
    });
  });

  it.each(['\u00a0', '\u2007', '\u202f', '\ufeff'])('finds a phrase across the no-break space %j', async (space) => {
    const { member } = await memberWith({ '/held': `Le prix${space}total`, '/apart': 'total prix' });

    for (const q of ['"prix total"', `"prix${space}total"`]) expect(await paths(member, q)).toEqual(['/held']);
  });

  it('fits a token budget, with longer snippets if it is large and fewer hits if it is small', async () => {
    const { member } = await memberWith(
      Object.fromEntries([1, 2, 3, 4, 5].map((n) => [`/${n}`, `otter ${FILLER.repeat(9)}`])),
    );
    const within = async (tokens: number) => {
      const { body } = await ask(member, 'otter', `&max_tokens=${tokens}`);
      expect(Buffer.byteLength(JSON.stringify(body.data))).toBeLessThanOrEqual(4 * tokens);
      return body;
    };

    const [small, large] = [await within(400), await within(3000)];

    expect(small).toMatchObject({ data: { length: 2 }, warnings: [{ code: 'over_budget' }] });
    expect(large).toMatchObject({ data: { length: 5 }, warnings: [] });
    expect(large.data[0].snippet.length).toBeGreaterThan(1000);
  });
});

describe('what is searched', () => {
  it("is whatever any member of the workspace wrote, and nothing of another tenant's", async () => {
    const { member, store } = await memberWith({ '/a': 'otter', '/b': 'heron' });
    const viewer = await world.newMember({ role: 'viewer', beside: member });
    const before = await search(viewer, 'otter');
    const { member: stranger } = await memberWith({ '/theirs': 'otter otter' });

    expect(before).toMatchObject([{ path: '/a', memory_store_id: store.id }]);
    expect(await search(viewer, 'otter')).toEqual(before);
    expect(await ask(stranger, 'otter', `&memory_store_id=${store.id}`)).toMatchObject({ status: 404 });
  });

  it('is every store in use, or those named', async () => {
    const { member, store: one } = await memberWith({ '/one': 'otter' });
    const two = await Store.create(member, { '/two': 'otter' });
    const archived = await Store.create(member, { '/archived': 'otter' });
    await member.post(`${archived.route}/archive`);

    expect(await paths(member, 'otter')).toEqual(expect.arrayContaining(['/one', '/two']));
    expect(await paths(member, 'otter')).toHaveLength(2);
    expect(await paths(member, 'otter', '&limit=1')).toHaveLength(1);
    expect(await paths(member, 'otter', `&memory_store_id[]=${two.id}`)).toEqual(['/two']);
    const named = await paths(member, 'otter', `&type=memory&memory_store_id=${one.id}&memory_store_id=${archived.id}`);
    expect(named.toSorted()).toEqual(['/archived', '/one']);
  });

  it('follows each change, rename and delete at once', async () => {
    const { member, store } = await memberWith({});
    await store.write('/tools.md', 'use npm');
    const memory = await store.write('/tools.md', 'use pnpm');
    expect([await paths(member, 'npm'), await paths(member, 'pnpm')]).toEqual([[], ['/tools.md']]);

    await store.tryUpdate(memory, { path: '/packages.md' });
    expect([await paths(member, 'tools'), await paths(member, 'packages')]).toEqual([[], ['/packages.md']]);

    await member.delete(`${store.route}/memories/${memory.id}`);
    expect(await paths(member, 'pnpm')).toEqual([]);
    const left = `SELECT document_count, total_length::int, (SELECT count(*)::int FROM search_postings WHERE collection_key = key)
                    FROM search_collections WHERE id = $1`;
    expect(await world.sql(left, store.id)).toEqual([{ document_count: 0, total_length: 0, count: 0 }]);
  });

  it('leaves out a memory from the moment it expires, before the limit is applied', async () => {
    const expires = new Date(world.clock.now().getTime() + DAY).toISOString();
    const { member } = await memberWith({
      '/soon': `---\nexpires: ${expires}\n---\notter otter`,
      '/stays': `otter ${FILLER}`,
    });
    expect(await paths(member, 'otter', '&limit=1')).toEqual(['/soon']);

    world.clock.advance(DAY);

    expect(await paths(member, 'otter', '&limit=1')).toEqual(['/stays']);
    expect(await search(member, 'otter', '&limit=1&include_expired=true')).toMatchObject([
      { path: '/soon', expired: true },
    ]);
  });

  it('leaves out a memory for as long as another supersedes it, and never both of a pair', async () => {
    const { member, store } = await memberWith({ '/npm.md': 'Install with npm' });
    const successor = await store.write('/pnpm.md', '---\nsupersedes: [npm.md, /pnpm.md]\n---\nInstall with pnpm');
    expect(await paths(member, 'install npm')).toEqual(['/pnpm.md']);
    expect((await search(member, 'npm', '&include_superseded=true'))[0].superseded_by).toBe(successor.id);

    world.clock.advance(1000);
    await store.write('/npm.md', `---\nsupersedes: ${successor.id}\n---\nInstall with npm after all`);
    expect(await paths(member, 'install')).toEqual(['/npm.md']);
    await store.write('/npm.md', 'Install with npm');
    await member.delete(`${store.route}/memories/${successor.id}`);
    expect(await paths(member, 'install')).toEqual(['/npm.md']);
  });

  it('is narrowed by tier, tag, branch and person, however far down the match ranks', async () => {
    const { member, store } = await memberWith({});
    const colleague = await world.newMember({ beside: member });
    const writes = Array.from({ length: 100 }, (_, n) => ({ op: 'put', path: `/${n}`, content: 'otter otter' }));
    await member.post(`${store.route}/batch`, { writes });
    expect(await paths(member, 'otter', '&limit=100')).toHaveLength(100);
    const content = `---\ntier: working\ntags: [DB, ops]\nbranch: fix\n---\notter ${FILLER}`;
    await colleague.post(`${store.route}/memories`, { path: '/last', content });

    for (const filter of ['tier=working', 'tag=db&tag=OPS', 'branch=fix', `person=${colleague.about.email}`])
      expect(await paths(member, 'otter', `&limit=2&${filter}`)).toEqual(['/last']);
    for (const filter of ['tag=db&tag=web', 'harness=codex', 'branch=fix&person=me'])
      expect(await paths(member, 'otter', `&${filter}`)).toEqual([]);
  });

  it('reaches the last word of the largest memory', async () => {
    const words = Array.from({ length: 14_000 }, (_, index) => `w${index}`).join(' ');
    const { member } = await memberWith({ '/big': `${words} segfault`.padStart(102_400) });

    expect(await search(member, 'segfault')).toMatchObject([{ snippet: expect.stringMatching(/w13999 segfault$/) }]);
  });
});

describe('the index', () => {
  it('rewrites only the postings that a change touches', async () => {
    const { member, store } = await memberWith({ '/n': 'otter heron badger' });
    const postings = async () => {
      const rows = await world.sql(
        'SELECT term, xmin::text FROM search_postings WHERE tenant_id = $1',
        member.about.tenantId,
      );
      return Object.fromEntries(rows.map(({ term, xmin }) => [term, xmin]));
    };
    const before = await postings();

    await store.write('/n', 'otter heron heron');

    const after = await postings();
    expect(Object.keys(after).filter((term) => after[term] !== before[term])).toEqual(['heron']);
    expect(Object.keys(after).toSorted()).toEqual(['/', 'heron', 'n', 'otter']);
  });

  it('has only the outcome of a batch that changes one memory twice, and changes and deletes another', async () => {
    const { member, store } = await memberWith({});
    const [kept, gone] = [await store.write('/kept', 'otter'), await store.write('/gone', 'otter')];
    const put = ({ id, path }, from: string, content: string) => ({
      op: 'put',
      memory_id: id,
      path,
      content,
      expected_content_sha256: sha256(from),
    });
    const remove = { op: 'delete', memory_id: gone.id, expected_content_sha256: sha256('heron') };

    await member.post(`${store.route}/batch`, {
      writes: [put(kept, 'otter', 'heron'), put(gone, 'otter', 'heron'), put(kept, 'heron', 'vole'), remove],
    });

    expect((await ask(member, 'otter heron vole', '&explain=true')).body).toMatchObject({
      data: [{ path: '/kept' }],
      explain: { documents: 1, terms: [{ term: 'vole', documents: 1 }] },
    });
  });

  it('equals the memories after writers race to create, change and delete them, across two blocks', async () => {
    const { member, store } = await memberWith({});
    await world.sql('UPDATE search_collections SET next_number = 505 WHERE id = $1', store.id);
    const animals = ['otter', 'heron', 'stoat', 'vole'];
    const histories = fc.sample(fc.array(fc.subarray(animals), { minLength: 1, maxLength: 4 }), {
      seed: 1,
      numRuns: 16,
    });

    await Promise.all(
      histories.map(async (texts, n) => {
        for (const words of texts) {
          const { id } = await store.write(`/${n}`, words.join(' '));
          if (words.length === 0) await member.delete(`${store.route}/memories/${id}`);
        }
      }),
    );

    for (const animal of animals) {
      const { data, explain } = (await ask(member, animal, '&limit=100&explain=true')).body;
      const holders = histories.flatMap((texts, n) => (texts.at(-1).includes(animal) ? [`/${n}`] : []));
      expect(data.map(({ path }) => path).toSorted()).toEqual(holders.toSorted());
      expect(explain.terms[0].documents).toBe(holders.length);
    }
  });
});

describe('a search that cannot be served', () => {
  it.each([
    ['', '', 'invalid_request', 'q: must not be empty'],
    ['x'.repeat(1001), '', 'invalid_request', 'limit of 1000 characters'],
    ['x', '&limit=101', 'invalid_request', 'limit of 100'],
    ['x', '&memory_store_id=a'.repeat(101), 'invalid_request', 'limit of 100 items'],
    ['x', '&type=note', 'invalid_request', 'type'],
    ['x', '&since=yesterday', 'invalid_request', 'since'],
    ['x', '&max_tokens=5', 'invalid_request', 'from 200'],
  ])('is refused with its cause (%#)', async (q, rest, code, cause) => {
    const reply = await ask(await world.newMember(), q, rest);

    expect(reply).toMatchObject({ status: 400, code, message: expect.stringContaining(cause) });
  });
});
