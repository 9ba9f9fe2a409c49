// Keeps the throwaway Postgres for as long as jest is connected, so that it goes even when jest is killed.
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openCluster } from '#libs/cluster';

const jestLeft = process.connected && once(process, 'disconnect');
const home = await mkdtemp(join(tmpdir(), 'carryover-test-postgres-'));
try {
  const env = { CARRYOVER_PG_BIN: process.env.TEST_POSTGRES_BIN };
  const cluster = await openCluster({ home, env, throwaway: true, settings: { max_connections: '450' } });
  process.send(cluster.superuserUrl, () => undefined);
  await jestLeft;
  await cluster.close();
} finally {
  await rm(home, { recursive: true, force: true });
}
