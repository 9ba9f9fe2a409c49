// Search by meaning in stores past the scan limit, on a Postgres that has pgvector.
import { createHash } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { openCluster } from '#libs/cluster';
import { migrate } from '#libs/platform';
import { query } from '../support/database.js';
import { embedded, startEmbeddingEndpoint, statusOf } from '../support/embedding-endpoint.js';
import { Store } from '../support/memory.js';
import { describeWith } from '../support/programs.js';
import { publish } from '../support/team.js';
import { until } from '../support/until.js';
import { World } from '../support/world.js';

const MEMORIES = 1500;

const noise = (seed: string) => [...new Int8Array(createHash('shake256', { outputLength: 96 }).update(seed).digest())];

/** A text is near those that have as many x's, with which it need share no word. */
function vectorOf(text: string) {
  const own = noise(text);
  return noise(String(text.split('x').length - 1)).map((value, index) => value + own[index] / 2);
}

describeWith('pgvector', 'with pgvector', (bin) => {
  const home = mkdtempSync(join(tmpdir(), 'carryover-pgvector-'));
  const world = new World({ env: { CARRYOVER_EMBEDDING_SCAN_LIMIT: '100', CARRYOVER_EMBEDDING_WAIT: '1m' } });
  let cluster;
  let endpoint;
  beforeAll(async () => {
    cluster = await openCluster({ home, env: { CARRYOVER_PG_BIN: bin }, throwaway: true });
    endpoint = await startEmbeddingEndpoint(vectorOf);
    await world.start(cluster.superuserUrl);
  });
  afterAll(async () => {
    await world.stop();
    endpoint.close();
    await cluster.close();
    rmSync(home, { recursive: true, force: true });
  });

  async function team(count: number) {
    const admin = await world.newMember({ role: 'admin' });
    await publish(admin, { embedding: endpoint.embedding });
    const store = await Store.create(admin);
    const writes = Array.from({ length: count }, (_, n) => ({
      op: 'put',
      path: `/${n}.md`,
      content: n < 50 ? `note ${'x '.repeat(n + 1)}` : `note ${'x '.repeat(51 + (n % 300))}`,
    }));
    for (let at = 0; at < count; at += 100)
      await admin.post(`${store.route}/batch`, { writes: writes.slice(at, at + 100) });
    await embedded(admin, 120_000);
    const nearest = async (n: number) => {
      const { data, warnings } = await admin.get(`/v1/search?q=qq${'x'.repeat(n + 1)}qq&limit=1`);
      return [data[0].memory_store_id === store.id && data[0].path, ...warnings.map(({ code }) => code)];
    };
    return { admin, store, nearest };
  }

  it("finds a large store's oldest memories once an operator has created the extension, each tenant its own", async () => {
    const first = await team(MEMORIES);
    expect(await first.nearest(7)).toEqual([expect.not.stringMatching('^/7.md'), 'semantic_partial']);

    await world.sql('CREATE EXTENSION vector');
    await Promise.all([migrate(world.database.url), migrate(world.database.url)]);
    expect((await statusOf(first.admin)).pgvector).toBe(true);
    // The same texts, so each has a twin in the index that row-level security must hide.
    const second = await team(MEMORIES);
    for (const { nearest } of [first, second])
      for (let n = 0; n < 50; n += 7) expect(await nearest(n)).toEqual([`/${n}.md`]);
    const scans = "SELECT FROM pg_stat_user_indexes WHERE indexrelname = 'search_vectors_nearest' AND idx_scan > 0";
    await until('Postgres reports that the index was used', async () => (await world.sql(scans))[0]);

    await second.store.write('/7.md', 'changed');
    expect([await first.nearest(7), await second.nearest(7)]).toEqual([
      ['/7.md'],
      [expect.not.stringMatching('^/7.md')],
    ]);

    await world.sql('DROP EXTENSION vector CASCADE');
    expect(await first.nearest(7)).toContain('semantic_partial');
  });

  it('has the extension in the private cluster, with no operator', async () => {
    await migrate(cluster.url);
    expect(await query(cluster.url, "SELECT FROM pg_indexes WHERE indexname = 'search_vectors_nearest'")).toHaveLength(
      1,
    );
  });
});
