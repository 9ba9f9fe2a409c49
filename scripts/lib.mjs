// What the scripts share. They run before anything is installed, so they use Node's built-ins alone.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = dirname(dirname(fileURLToPath(import.meta.url)));

/** Runs a step of the set-up, and exits as it did if it fails. Its output goes to stderr, clear of the product's. */
export function run(program, args, options = {}) {
  const { status, error } = spawnSync(program, args, { cwd: root, stdio: ['ignore', 2, 2], ...options });
  if (error) console.error(`Could not run ${program}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

/** Runs `step` unless it last succeeded on the same `inputs`, as noted in the file `stamp`. */
export function unlessFresh(stamp, inputs, step) {
  const hash = createHash('sha256');
  for (const path of inputs) hash.update(`${path}\0`).update(readFileSync(join(root, path)));
  const digest = hash.digest('hex');
  const stampPath = join(root, stamp);
  if (existsSync(stampPath)) {
    if (readFileSync(stampPath, 'utf8') === digest) return;
    writeFileSync(stampPath, '');
  }
  step();
  writeFileSync(stampPath, digest);
}
