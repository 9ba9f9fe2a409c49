import { NestFactory } from '@nestjs/core';
import pg from 'pg';
import { loadConfig, PlatformModule, surroundingsOf } from '#libs/platform';
import { SearchModule, SearchService } from '#libs/recall';
import { median } from '../support.mjs';
import { fillStore } from './quality.mjs';

const SIZES = [5000, 50_000];
const MEMORY_BYTES = 500;
const QUESTIONS = 200;
const ROUNDS = 3;

const percentile95 = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length * 0.95)];

/** Of lines drawn at random, with a fixed seed. */
function makeMemories(lines, count) {
  let seed = count;
  const draw = () => lines[(seed = (seed * 48_271) % 2_147_483_647) % lines.length];
  return Array.from({ length: count }, (_, number) => {
    let content = draw();
    while (content.length < MEMORY_BYTES) content += `\n${draw()}`;
    return {
      path: `/${Math.floor(number / 1000)}/${number}.md`,
      content: content.slice(0, MEMORY_BYTES).toWellFormed(),
    };
  });
}

async function reportSize({ url, superuserUrl }) {
  const client = new pg.Client(Object.assign(new URL(superuserUrl), { pathname: new URL(url).pathname }).href);
  await client.connect();
  // As autovacuum would, in its own time.
  await client.query('VACUUM ANALYZE');
  const { rows } = await client.query(`
    SELECT pg_total_relation_size('search_postings') AS postings, pg_total_relation_size('search_documents') AS documents,
           (SELECT sum(size_bytes) FROM memories) AS text`);
  await client.end();
  const [{ postings, documents, text }] = rows;
  const told = (bytes) => `${(bytes / 1e6).toFixed(1)} MB (${(bytes / text).toFixed(1)} times the text)`;
  console.log(`  For ${(text / 1e6).toFixed(1)} MB of text: postings ${told(postings)}, documents ${told(documents)}`);
}

/** The two take turns, question by question. The first round warms both up and is not counted. */
async function timeSearches(stores, questions, search) {
  const times = stores.map(() => ({ ours: [], peer: [] }));
  for (let round = 0; round <= ROUNDS; round++) {
    for (const { text } of questions) {
      for (const [index, { id, peer }] of stores.entries()) {
        const start = performance.now();
        const hits = await search(id, text);
        const ms = performance.now() - start;
        const answer = await peer.search(text);
        if (hits.length === 0 && answer.paths.length > 0) throw new Error(`Nothing was found for "${text}".`);
        if (round === 0) continue;
        times[index].ours.push(ms);
        times[index].peer.push(answer.ms);
      }
    }
  }
  return times;
}

/** Times the search service in this process: its SQL, the rerank and the snippets. */
export async function measureSpeed(sets, api, fts5, cluster) {
  const lines = sets.flatMap(({ documents }) => documents.flatMap(({ content }) => content.split('\n')));
  const all = sets.flatMap(({ questions }) => questions);
  const questions = all.filter((_, index) => index % Math.ceil(all.length / QUESTIONS) === 0);
  const stores = [];
  for (const size of SIZES) {
    const memories = makeMemories(lines, size);
    stores.push({ id: await fillStore(api, memories), peer: await fts5.index(memories) });
  }
  console.log(
    `\nSpeed: median and 95th percentile of ${questions.length} questions in ms, beside SQLite ${stores[0].peer.version}`,
  );
  await reportSize(cluster);

  const { tenant, member, workspace_id: workspaceId, permissions } = await api.get('/v1/me');
  const actor = { tenantId: tenant.id, memberId: member.id, workspaceId, workspaceIds: [workspaceId], permissions };
  const platform = PlatformModule.forRoot(surroundingsOf(loadConfig({ DATABASE_URL: cluster.url })));
  const app = await NestFactory.createApplicationContext(
    { module: SearchModule, imports: [platform] },
    { logger: false },
  );
  const service = app.get(SearchService);
  const search = (id, q) => service.searchMemories(actor, { q, memory_store_id: [id], limit: 10 });
  const times = await timeSearches(stores, questions, search).finally(() => app.close());

  const told = (values) => `${median(values).toFixed(1)} / ${percentile95(values).toFixed(1)}`.padEnd(14);
  for (const [index, { ours, peer }] of times.entries())
    console.log(`  ${`${SIZES[index]} memories`.padEnd(18)} Carryover ${told(ours)} FTS5 ${told(peer)}`);
  const [small, large] = times;
  return {
    speedUp: median(large.peer) / median(large.ours),
    growth: percentile95(large.ours) / percentile95(small.ours),
  };
}
