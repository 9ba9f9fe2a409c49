// Installs the dependencies if they are missing, or older than the lock file.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { root, run, unlessFresh } from './lib.mjs';

// The flags undo what an outer `npm install --global`, `npm pack --dry-run` or NODE_ENV=production passes down.
const FLAGS = ['--global=false', '--dry-run=false', '--include=dev', '--ignore-scripts', '--loglevel=error'];

const inputs = ['package-lock.json'].filter((path) => existsSync(join(root, path)));

unlessFresh('node_modules/.carryover-installed', inputs, () => {
  console.error('Installing dependencies');
  // `install --no-save` follows the lock file as `ci` does, without first deleting what is already right.
  run('npm', ['install', '--no-save', ...FLAGS]);
});
