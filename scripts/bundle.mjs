// Bundles what bin/carryover.js runs, and the uploader. As one CommonJS file each they skip the ES module loader and the
// resolving of their files. All but the uploader are compiled too.
import { readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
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

async function bundleCapture(name) {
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
    define: { 'import.meta.url': '__filename' },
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

/**
 * In a bundle, `import.meta.url` is the bundle's own, and `import()` of what is left out becomes `require`. So a package
 * that reads files from its own folder must be left out.
 */
async function bundleCli(contents, options) {
  const { outputFiles } = await build({
    absWorkingDir: root,
    stdin: { contents, resolveDir: join(dist, 'apps/cli/src') },
    bundle: true,
    platform: 'node',
    target: 'node20',
    format: 'cjs',
    supported: { 'dynamic-import': false },
    minifyWhitespace: true,
    lineLimit: 200,
    // Its default build hides what it requires from a bundler.
    alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
    ...options,
    define: { 'import.meta.url': 'importMetaUrl' },
    banner: {
      js: `// Includes some of this package's dependencies. Each one's licence is in its own folder in node_modules.
'use strict';`,
    },
    tsconfigRaw: {},
    write: false,
    logLevel: 'error',
  });
  return outputFiles[0].text;
}

/** Every function, not only those that have run. The flag must be back before saving, or the cache is refused. */
function compileAll(source) {
  setFlagsFromString('--no-lazy');
  const script = new Script(source);
  setFlagsFromString('--lazy');
  return script.createCachedData();
}

/** Only the functions that run while its modules load: reading the code of all would cost more than it saves. */
async function compileLoading(source, filename) {
  const script = new Script(source, { filename });
  const loaded = {};
  script.runInThisContext()(loaded, createRequire(filename), pathToFileURL(filename).href);
  await loaded.exports.loadAll?.();
  return script.createCachedData();
}

/** A connected agent may run the hook at any moment, so each file is replaced whole. */
function replace(name, contents) {
  writeFileSync(join(dist, `${name}.tmp`), contents);
  renameSync(join(dist, `${name}.tmp`), join(dist, name));
}

async function saveCompiled(name, code, compile) {
  const source = `(function (module, require, importMetaUrl) {${code}})`;
  const compiled = await compile(source, join(dist, name));
  // V8 checks a cache only against the length of its source, so an old one must not outlive it.
  for (const old of readdirSync(dist)) if (old.startsWith(`${name}.`)) rmSync(join(dist, old));
  replace(name, source);
  replace(`${name}.${process.arch}-${process.versions.v8}`, compiled);
}

/** esbuild names each closure too, as it is made, which costs a request a tenth of its time. */
function namingOnlyClasses(code) {
  const helper = /__name=\s*\(target,\s*value\)=>/;
  const ofClass = /\b__name\(\s*this,/g;
  if (!helper.test(code) || !ofClass.test(code))
    throw new Error('esbuild no longer keeps names in the way that this script expects.');
  return code
    .replace(ofClass, '__nameClass(this,')
    .replace(helper, '__name=target=>target,__nameClass=(target,value)=>');
}

/**
 * One wider character makes V8 keep the whole source at two bytes a character. esbuild leaves them only in patterns,
 * where an escape means the same, and in comments.
 */
const inLatin1 = (code) =>
  code.replace(/[\u0100-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** Nest looks for these, and does without. */
const NOT_INSTALLED = [
  '@fastify/static',
  '@nestjs/microservices',
  '@nestjs/websockets',
  'class-transformer',
  'class-validator',
];
const READ_THEIR_OWN_FOLDER = ['msgpackr-extract'];

/** Few processes send traces, so the rest need not read these. */
const FOR_TRACES = ['exporter-trace-otlp-http', 'resources', 'sdk-trace-node'].map((name) => `@opentelemetry/${name}`);

const MAIN = `export { main } from './main.js';`;
const [hook, uploader, client, server] = await Promise.all([
  bundleCapture('hook'),
  bundleCapture('uploader'),
  bundleCli(MAIN, { external: ['./dist/apps/cli/src/server/*', '../mcp-bridge.js'] }),
  bundleCli(`${MAIN} export const loadAll = () => import('./server/serve.js');`, {
    external: [...NOT_INSTALLED, ...READ_THEIR_OWN_FOLDER, ...FOR_TRACES],
    // The log and the OpenAPI document use the names of classes.
    keepNames: true,
  }),
]);
await saveCompiled('hook.bundle', hook, compileAll);
replace('uploader.cjs', uploader);
await saveCompiled('client.bundle', client, compileLoading);
await saveCompiled('server.bundle', inLatin1(namingOnlyClasses(server)), compileLoading);
