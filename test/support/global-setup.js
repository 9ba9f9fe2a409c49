// Starts one throwaway Postgres for the whole run. Jest loads this file outside its module mapping, so from dist/.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { findPrograms, installPostgres } from '#libs/cluster';

const beside = (path) => fileURLToPath(new URL(path, import.meta.url));

export default async function setUp() {
  const search = { env: process.env, installFolder: beside('../programs/installed'), report: console.error };
  process.env.TEST_POSTGRES_BIN = (findPrograms(search) ?? (await installPostgres(search))).bin;

  const keeper = fork(beside('postgres-keeper.js'), { detached: true, execArgv: [] });
  const ended = once(keeper, 'exit');
  const [url] = await Promise.race([once(keeper, 'message'), ended]);
  if (typeof url !== 'string') throw new Error('The throwaway Postgres did not start.');

  process.env.TEST_POSTGRES_URL = url;
  globalThis.stopTestPostgres = async () => {
    keeper.disconnect();
    await ended;
  };
}
