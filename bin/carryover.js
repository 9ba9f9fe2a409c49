#!/usr/bin/env node
// Quicker than `require`, and enough for the hook, which uses only built-ins.
const builtin = process.getBuiltinModule ?? require;
const { existsSync, readFileSync } = builtin('node:fs');
const { Script } = builtin('node:vm');

/** The other commands start sooner from a bundle that lacks the server's code. */
const NEED_THE_SERVER = ['serve', 'worker', 'admin', 'mcp'];

const dist = `${__dirname}/../dist`;
const [command, harness] = process.argv.slice(2);
const isHook = command === 'hook' && !process.argv.includes('--help') && !process.argv.includes('-h');
const filename = `${dist}/${isHook ? 'hook' : NEED_THE_SERVER.includes(command) ? 'server' : 'client'}.bundle`;

/** Runs the bundle with the code that scripts/bundle.mjs compiled. Another version of Node compiles it as usual. */
function load(...surroundings) {
  const cache = `${filename}.${process.arch}-${process.versions.v8}`;
  const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
  const loaded = {};
  new Script(readFileSync(filename, 'utf8'), { filename, cachedData }).runInThisContext()(loaded, ...surroundings);
  return loaded.exports;
}

if (!existsSync(filename)) {
  const checkout = builtin('node:path').dirname(__dirname);
  console.error(`carryover: this copy has not been built. Run \`npm run build\` in ${checkout}.`);
  // A hook that fails can cost the person their prompt.
  process.exitCode = isHook ? 0 : 1;
} else if (isHook) {
  void load(builtin).runHook(harness ?? '', `${dist}/uploader.cjs`);
} else {
  void load(require, builtin('node:url').pathToFileURL(filename).href).main(process.argv);
}
