// Tests the tests: takes each guard out of the source in turn, and expects the test that is named beside it to fail.
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './lib.mjs';

const GUARDS = [
  {
    name: 'the epoch check',
    file: 'libs/sessions/src/hosted/run.ts',
    edit: [' && run.epoch === epoch', ''],
    spec: 'libs/sessions/src/hosted/hosted.machine.spec.ts',
    test: "a worker's word has counted only during its own step",
  },
  {
    name: "a claim's state = 'open'",
    file: 'libs/handoffs/src/handoffs.repository.ts',
    edit: ["AND state = 'open' AND expires_at > ${now}", 'AND expires_at > ${now}'],
    spec: 'test/handoffs.spec.ts',
    test: 'gives it to exactly one of two sessions that accept at once',
  },
  {
    name: 'the policy on handoffs',
    file: 'prisma/migrations/0007_handoffs/migration.sql',
    edit: ["CALL isolate_tenant_table('handoffs');", '$& DROP POLICY tenant_isolation ON handoffs;'],
    spec: 'test/platform.spec.ts',
    test: 'forces row-level security on every table',
  },
];

/** Only an expectation counts: a test that could not even start shows nothing. */
function failsAnExpectation({ spec, test }) {
  const args = ['run', '--silent', 'jest', '--', spec, '--json', '--testNamePattern', test];
  const { stdout } = spawnSync('npm', args, { cwd: root, encoding: 'utf8' });
  const results = JSON.parse(stdout).testResults.flatMap(({ assertionResults }) => assertionResults);
  return results.some(({ failureMessages }) => failureMessages.some((message) => message.includes('expect(')));
}

function without({ name, file, edit: [guard, rest] }, work) {
  const path = join(root, file);
  const source = readFileSync(path, 'utf8');
  if (!source.includes(guard)) throw new Error(`${file} no longer has ${name}.`);
  try {
    writeFileSync(path, source.replace(guard, rest));
    return work();
  } finally {
    writeFileSync(path, source);
  }
}

// Ctrl-C ends only jest, so that the file is put back.
process.on('SIGINT', () => undefined);

for (const guard of GUARDS) {
  const isNoticed = without(guard, () => failsAnExpectation(guard));
  console.log(`Without ${guard.name}, "${guard.test}" ${isNoticed ? 'fails' : 'DOES NOT FAIL'}.`);
  if (!isNoticed) process.exitCode = 1;
}
