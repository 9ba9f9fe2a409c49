// Installs the dependencies if they are missing, or were installed for another package.json or lock file.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { root, run, unlessFresh } from './lib.mjs';

// The flags undo what an outer `npm install --global`, `npm pack --dry-run` or NODE_ENV=production passes down.
const FLAGS = ['--global=false', '--dry-run=false', '--include=dev', '--ignore-scripts', '--loglevel=error'];

export const INSTALL_STAMP = 'node_modules/.carryover-installed';

const inputs = ['package.json', 'package-lock.json'].filter((path) => existsSync(join(root, path)));

unlessFresh(INSTALL_STAMP, inputs, () => {
  console.error('Installing dependencies');
  // `install --no-save` follows the lock file as `ci` does, without first deleting what is already right.
  run('npm', ['install', '--no-save', ...FLAGS]);
});
