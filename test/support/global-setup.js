// Starts one throwaway Postgres for the whole run. Jest loads this file outside its module mapping, so from dist/.
import { mkdtemp, rm } from 'node:fs/promises';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { findPrograms, installPostgres, openCluster } from '#libs/cluster';

const installFolder = fileURLToPath(new URL('../programs/installed', import.meta.url));

export default async function setUp() {
  const search = { env: process.env, installFolder, report: console.error };
  const { bin } = findPrograms(search) ?? (await installPostgres(search));
  const home = await mkdtemp(join(tmpdir(), 'carryover-test-postgres-'));
  const opening = openCluster({
    home,
    env: { CARRYOVER_PG_BIN: bin },
    throwaway: true,
    settings: { max_connections: '300' },
  });

  let stopping;
  const stop = async () => {
    await (await opening).close();
    await rm(home, { recursive: true, force: true });
  };
  globalThis.stopTestPostgres = () => (stopping ??= stop());
  // Jest skips its teardown when it is interrupted.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () =>
      globalThis.stopTestPostgres().finally(() => process.exit(128 + constants.signals[signal])),
    );
  }

  process.env.TEST_POSTGRES_URL = (await opening).superuserUrl;
  process.env.TEST_POSTGRES_BIN = bin;
}
