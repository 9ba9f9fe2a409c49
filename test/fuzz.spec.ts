import { spawnSync } from 'node:child_process';
import { expect, it } from '@jest/globals';

// `npm run fuzz` runs longer, and looks at time too.
it('a short seeded run of the fuzzer breaks no parser', () => {
  const args = ['test/fuzz/run.mjs', '--seed', '1', '--runs', '1000', '--timed', '0'];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });

  expect(stdout + stderr).toMatch(/^Seed 1\n(\S+: ok\n){15}$/);
  expect(status).toBe(0);
});
