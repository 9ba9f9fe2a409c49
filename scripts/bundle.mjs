// Bundles the hook and the uploader, which start many times a minute. As one CommonJS file each they skip the ES
// module loader and the resolving of some thirty files. The hook, which an agent waits for, is compiled too.
import { readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { build } from 'esbuild';
import { root } from './lib.mjs';

const dist = join(root, 'dist');

/** Lets esbuild drop the files of a module whose exports are not used, along with whatever they import. */
const onlyWhatIsUsed = {
  name: 'only-what-is-used',
  setup(bundler) {
    bundler.onResolve({ filter: /./ }, async ({ path, kind, resolveDir, pluginData }) => {
      if (pluginData || kind === 'entry-point') return undefined;
      return {
        ...(await bundler.resolve(path, { kind, resolveDir, pluginData: true })),
        pluginData: undefined,
        sideEffects: false,
      };
    });
  },
};

async function bundle(name) {
  const { metafile, outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: [`dist/apps/cli/src/capture/${name}.js`],
    bundle: true,
    platform: 'node',
    target: 'node20',
    format: 'cjs',
    minifyWhitespace: true,
    lineLimit: 200,
    plugins: [onlyWhatIsUsed],
    tsconfigRaw: {},
    metafile: true,
    write: false,
    logLevel: 'error',
  });
  const used = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
  const foreign = used.find((path) => path.includes('node_modules/'));
  if (foreign) throw new Error(`The ${name} may use only Node's built-ins, but it pulls in ${foreign}.`);
  return outputFiles[0].text;
}

/** Every function, not only those that have run. The flag must be back before saving, or the cache is refused. */
function compile(source) {
  setFlagsFromString('--no-lazy');
  const script = new Script(source);
  setFlagsFromString('--lazy');
  return script.createCachedData();
}

/** A connected agent may run the hook at any moment, so each file is replaced whole. */
function replace(name, contents) {
  writeFileSync(join(dist, `${name}.tmp`), contents);
  renameSync(join(dist, `${name}.tmp`), join(dist, name));
}

const hook = `(function (module, require) {${await bundle('hook')}})`;
// V8 checks a cache only against the length of its source, so an old one must not outlive it.
for (const name of readdirSync(dist)) if (name.startsWith('hook.bundle.')) rmSync(join(dist, name));
replace('hook.bundle', hook);
replace(`hook.bundle.${process.arch}-${process.versions.v8}`, compile(hook));
replace('uploader.cjs', await bundle('uploader'));

// The commands that only call a server start in about half the time as one file. It lies beside the module that it is
// made from, so that paths relative to that still hold.
const client = await build({
  absWorkingDir: root,
  entryPoints: ['dist/apps/cli/src/main.js'],
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  minifyWhitespace: true,
  lineLimit: 200,
  mainFields: ['module', 'main'],
  external: ['../server/*', '../mcp-bridge.js', '@exodus/*'],
  define: { 'import.meta.url': 'importMetaUrl' },
  banner: {
    js: `// Includes some of this package's dependencies. Each one's licence is in its own folder in node_modules.
'use strict'; const importMetaUrl = require('node:url').pathToFileURL(__filename).href;`,
  },
  tsconfigRaw: {},
  write: false,
  logLevel: 'error',
});
replace('apps/cli/src/client.cjs', client.outputFiles[0].text);
