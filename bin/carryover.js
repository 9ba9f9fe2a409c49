#!/usr/bin/env node
// Quicker than `require`, and enough for the hook, which uses only built-ins.
const builtin = process.getBuiltinModule ?? require;
const { existsSync, readFileSync } = builtin('node:fs');
const { Script } = builtin('node:vm');

/** These load more modules as they run, which must share their classes with the rest. */
const UNBUNDLED = ['serve', 'worker', 'admin', 'mcp'];

const dist = `${__dirname}/../dist`;
const [command, harness] = process.argv.slice(2);
const isHook = command === 'hook' && !process.argv.includes('--help') && !process.argv.includes('-h');

/** Runs the bundle with the code that scripts/bundle.mjs compiled. Another version of Node compiles it as usual. */
function loadHook() {
  const filename = `${dist}/hook.bundle`;
  const cache = `${filename}.${process.arch}-${process.versions.v8}`;
  const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
  const loaded = {};
  new Script(readFileSync(filename, 'utf8'), { filename, cachedData }).runInThisContext()(loaded, builtin);
  return loaded.exports;
}

if (!existsSync(isHook ? `${dist}/hook.bundle` : `${dist}/apps/cli/src/client.cjs`)) {
  const checkout = builtin('node:path').dirname(__dirname);
  console.error(`carryover: this copy has not been built. Run \`npm run build\` in ${checkout}.`);
  // A hook that fails can cost the person their prompt.
  process.exitCode = isHook ? 0 : 1;
} else if (isHook) {
  void loadHook().runHook(harness ?? '', `${dist}/uploader.cjs`);
} else if (!UNBUNDLED.includes(command)) {
  void require('../dist/apps/cli/src/client.cjs').main(process.argv);
} else {
  void import('../dist/apps/cli/src/main.js').then(({ main }) => main(process.argv));
}
