// Runs every check, also after one fails, and ends with "N passed, N failed".
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { root } from './lib.mjs';

const CHECKS = ['build', 'format:check', 'lint', 'typecheck', 'depcruise'];
const SUITES = ['test', 'test:slow'];

function succeeds(script, ...args) {
  console.log(`\n== ${script}`);
  // One stream keeps the order, so that the count is the last line.
  const options = { cwd: root, env: { ...process.env, CI: 'true' }, stdio: ['ignore', 1, 1] };
  return spawnSync('npm', ['run', '--silent', script, '--', ...args], options).status === 0;
}

/** A file that did not load counts as one failure, as does a run that failed with no test to blame. */
function runTests(script) {
  const folder = mkdtempSync(join(tmpdir(), 'carryover-ci-'));
  const file = join(folder, 'results.json');
  const ok = succeeds(script, '--json', `--outputFile=${file}`);
  const results = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {};
  rmSync(folder, { recursive: true });
  const { numPassedTests = 0, numFailedTests = 0, numRuntimeErrorTestSuites = 0 } = results;
  return { passed: numPassedTests, failed: Math.max(numFailedTests + numRuntimeErrorTestSuites, ok ? 0 : 1) };
}

const failedChecks = CHECKS.filter((script) => !succeeds(script));
const suites = SUITES.map(runTests);
const total = (count) => suites.reduce((sum, suite) => sum + suite[count], 0);
const failed = total('failed') + failedChecks.length;

if (failedChecks.length > 0) console.log(`\nFailed checks: ${failedChecks.join(', ')}`);
console.log(`${total('passed')} passed, ${failed} failed`);
process.exitCode = failed === 0 ? 0 : 1;
