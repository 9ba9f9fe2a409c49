// Compares search with SQLite's FTS5 on the same documents, for recall and for speed. Exits 1 if a target is missed.
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ApiClient } from '#libs/client';
import { openCluster } from '#libs/cluster';
import { startFts5 } from './search/fts5.mjs';
import { readLocomo } from './search/locomo.mjs';
import { measureRecall } from './search/quality.mjs';
import { measureSpeed } from './search/speed.mjs';
import { describeMachine, options, startServer } from './support.mjs';

function judge(what, isMet) {
  console.log(`  ${isMet ? 'Met' : 'MISSED'}: ${what}`);
  if (!isMet) process.exitCode = 1;
}

console.log(`Search, on ${describeMachine()}`);
if (options.locomo && !existsSync(options.locomo)) throw new Error(`There is no file ${options.locomo}.`);
const locomo = options.locomo && readLocomo(options.locomo);
const coding = [JSON.parse(readFileSync(new URL('search/coding-set.json', import.meta.url), 'utf8'))];
const scratch = mkdtempSync(join(tmpdir(), 'carryover-bench-'));
const server = await startServer(scratch);
const cluster = await openCluster({ home: join(scratch, 'server'), report: () => undefined });
const fts5 = startFts5();
try {
  const api = new ApiClient(server.signIn);
  if (options['embedding-url']) {
    const embedding = { id: options['embedding-model'], base_url: options['embedding-url'] };
    await api.post('/v1/workspaces/default/revisions', { descriptor: { schema_version: 1, embedding } });
    console.log(`With embeddings by ${embedding.id}`);
  }
  const onCode = await measureRecall('The coding set', coding, api, fts5);
  judge('ahead of FTS5', onCode.ours[0] > onCode.peer[0] && onCode.ours[1] >= onCode.peer[1]);
  if (locomo) {
    const { ours } = await measureRecall('LoCoMo', locomo, api, fts5);
    judge('at least 75 and 94', ours[0] >= 75 && ours[1] >= 94);
  } else {
    console.log('\nLoCoMo is skipped, and speed is measured on the coding set. Add --locomo FILE.');
  }
  if (!options['recall-only']) {
    const { speedUp, growth } = await measureSpeed(locomo || coding, api, fts5, cluster);
    judge(`at least twice as fast as FTS5 in the large store (${speedUp.toFixed(1)} times)`, speedUp >= 2);
    judge(`a 95th percentile at most 3 times that of the small store (${growth.toFixed(1)} times)`, growth <= 3);
  }
} finally {
  fts5.stop();
  await cluster.close();
  await server.stop();
  rmSync(scratch, { recursive: true, force: true });
}
