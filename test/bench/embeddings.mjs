// Times a search with embeddings beside the same search by words alone. The vectors are made up, so it says nothing of
// what a model finds. To time pgvector too, set CARRYOVER_PG_BIN to a Postgres that has it.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { NestFactory } from '@nestjs/core';
import pg from 'pg';
import { ApiClient } from '#libs/client';
import { openCluster } from '#libs/cluster';
import { loadConfig, migrate, PlatformModule, surroundingsOf } from '#libs/platform';
import { SearchModule, SearchService } from '#libs/recall';
import { fillStore, untilEmbedded } from './search/quality.mjs';
import { describeMachine, median, startServer } from './support.mjs';

const SIZES = [5000, 50_000];
const DIMENSIONS = 768;
const QUESTIONS = 100;

const noise = (seed) => new Int8Array(createHash('shake256', { outputLength: DIMENSIONS }).update(seed).digest());

/** In letters, so that no word of a question is the number of its memory. */
const spelt = (number) => String(number).replace(/\d/g, (digit) => 'bcdfghjklm'[digit]);
const commonWordOf = (number) => spelt(number % 10).repeat(5);

/** All texts are somewhat alike, those of a topic more so, and a question is nearest to the memory of its number. */
function vectorOf(text) {
  const number = /(?:note|ask)(\w+)/.exec(text)?.[1] ?? '';
  const parts = ['all', `topic ${number.slice(-2)}`, `number ${number}`, text].map(noise);
  return Array.from({ length: DIMENSIONS }, (_, index) => parts.reduce((sum, part) => sum + part[index], 0));
}

async function startEndpoint() {
  const server = createServer(async (request, response) => {
    const { input } = await json(request);
    response.end(JSON.stringify({ data: input.map((text) => ({ embedding: vectorOf(text) })) }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

/** Times the search service in this process. A question's words alone fit a tenth of the memories equally. */
async function measure(title, { api, cluster, stores }, env = {}) {
  const { tenant, member, workspace_id: workspaceId, permissions } = await api.get('/v1/me');
  const actor = { tenantId: tenant.id, memberId: member.id, workspaceId, workspaceIds: [workspaceId], permissions };
  const platform = PlatformModule.forRoot(surroundingsOf(loadConfig({ DATABASE_URL: cluster.url, ...env })));
  const app = await NestFactory.createApplicationContext(
    { module: SearchModule, imports: [platform] },
    { logger: false },
  );
  const search = (id, q) => app.get(SearchService).search(actor, { q, memory_store_id: [id], limit: 10 });
  const told = [];
  for (const { id, size } of stores) {
    const times = [];
    let found = 0;
    for (let question = 0; question < QUESTIONS; question++) {
      const number = (question * 7919) % size;
      const start = performance.now();
      const { data, warnings } = await search(id, `ask${spelt(number)} ${commonWordOf(number)}`);
      times.push(performance.now() - start);
      if (warnings.length > 0) throw new Error(warnings[0].message);
      if (data.some(({ path }) => path === `/${number}.md`)) found += 1;
    }
    told.push(`${size}: ${median(times).toFixed(1)} ms, ${found} found`.padEnd(30));
  }
  console.log(`  ${title.padEnd(16)}${told.join('')}`);
  await app.close();
}

console.log(`Embeddings, on ${describeMachine()}`);
const scratch = mkdtempSync(join(tmpdir(), 'carryover-bench-'));
const [server, endpoint] = [await startServer(scratch), await startEndpoint()];
const cluster = await openCluster({ home: join(scratch, 'server'), report: () => undefined });
const superuser = new pg.Client(
  Object.assign(new URL(cluster.superuserUrl), { pathname: new URL(cluster.url).pathname }).href,
);
try {
  await superuser.connect();
  await superuser.query('DROP INDEX IF EXISTS search_vectors_nearest');
  const setting = { api: new ApiClient(server.signIn), cluster, stores: [] };
  for (const size of SIZES) {
    const memories = Array.from({ length: size }, (_, n) => ({
      path: `/${n}.md`,
      content: `note${spelt(n)} ${commonWordOf(n)}`,
    }));
    setting.stores.push({ size, id: await fillStore(setting.api, memories) });
  }
  await superuser.query('VACUUM ANALYZE');
  console.log(`Median of ${QUESTIONS} questions by store size, and how many have their nearest memory among 10 hits`);
  await measure('Words alone', setting);

  const embedding = { id: 'made-up', base_url: `http://127.0.0.1:${endpoint.address().port}` };
  await setting.api.post('/v1/workspaces/default/revisions', { descriptor: { schema_version: 1, embedding } });
  await untilEmbedded(setting.api);
  await superuser.query('VACUUM ANALYZE');
  await measure('Stock Postgres', setting);
  const { rows } = await superuser.query(
    "SELECT pg_total_relation_size('search_vectors') / count(*) AS bytes FROM search_vectors",
  );

  await migrate(cluster.url);
  if ((await setting.api.get('/v1/workspaces/default/embeddings')).pgvector)
    await measure('pgvector', setting, { CARRYOVER_EMBEDDING_SCAN_LIMIT: '1' });
  console.log(`A piece of ${DIMENSIONS} dimensions takes ${rows[0].bytes} bytes, without pgvector's index`);
} finally {
  await superuser.end();
  await cluster.close();
  await server.stop();
  endpoint.close();
  rmSync(scratch, { recursive: true, force: true });
}
