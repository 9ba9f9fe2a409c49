#!/usr/bin/env node
const { existsSync } = require('node:fs');
const { join } = require('node:path');

const inDist = (path) => join(__dirname, '..', 'dist', path);
const [command, harness] = process.argv.slice(2);
const isHook = command === 'hook' && !process.argv.includes('--help') && !process.argv.includes('-h');

if (!existsSync(inDist(isHook ? 'hook.cjs' : 'apps/cli/src/main.js'))) {
  console.error(`carryover: this copy has not been built. Run \`npm run build\` in ${join(__dirname, '..')}.`);
  // A hook that fails can cost the person their prompt.
  process.exitCode = isHook ? 0 : 1;
} else if (isHook) {
  void require(inDist('hook.cjs')).runHook(harness ?? '', inDist('uploader.cjs'));
} else {
  void import('../dist/apps/cli/src/main.js').then(({ main }) => main(process.argv));
}
