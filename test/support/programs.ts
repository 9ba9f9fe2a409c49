import { spawnSync } from 'node:child_process';
import { writeSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, it } from '@jest/globals';

/** A `postgres-N` or `pgvector` resolves to a bin folder, as CARRYOVER_PG_BIN takes it; the others to the program itself. */
export type Program =
  | 'chromium'
  | 'claude'
  | 'codex'
  | 'docker-compose'
  | 'gemini'
  | 'nginx'
  | 'opencode'
  | 'pgbouncer'
  | 'pgvector'
  | 'pi'
  | 'redis-server'
  | 'sshd'
  | 'postgres-15'
  | 'postgres-18';

const FINDER = fileURLToPath(new URL('../../scripts/test-program.mjs', import.meta.url));

/**
 * A suite that needs a program, which is installed the first time that a suite asks for it. If it cannot be, the suite
 * is skipped by name, or fails when CI is set.
 */
export function describeWith(program: Program, title: string, suite: (path: string) => void): void {
  const { status, stdout, stderr } = spawnSync(process.execPath, [FINDER, program], {
    encoding: 'utf8',
    env: process.env,
    maxBuffer: Infinity,
  });
  if (status === 0) {
    describe(title, () => suite(stdout.trim()));
    return;
  }
  const cause = `${program} could not be installed:\n${stderr.trim().split('\n').slice(-10).join('\n')}`;
  if (process.env.CI) {
    describe(title, () => {
      it(`needs ${program}`, () => {
        throw new Error(cause);
      });
    });
  } else {
    // Past jest's console, which a quiet reporter hides.
    writeSync(2, `SKIPPED "${title}": ${cause}\n`);
    describe.skip(`${title} (needs ${program})`, () => suite(program));
  }
}
