// Brings dist/ up to date with the source, from a fresh clone if need be. With nothing changed it only reads.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import './generate.mjs';
import { INSTALL_STAMP } from './install.mjs';
import { root, run, unlessFresh } from './lib.mjs';

const CONSOLE = join('apps', 'console');
const BUNDLES = ['dist/hook.bundle', 'dist/client.bundle', 'dist/server.bundle', 'dist/uploader.cjs'];

const exists = (path) => existsSync(join(root, path));

function filesIn(folder) {
  if (!exists(folder)) return [];
  return readdirSync(join(root, folder), { recursive: true }).map((name) => join(folder, name));
}

const isSource = (path) => /(?<!\.spec|\.d)\.ts$/.test(path) && !path.startsWith(CONSOLE);
const sources = ['apps', 'libs'].flatMap(filesIn).filter(isSource);
const outputOf = (source) => join('dist', source.replace(/\.ts$/, '.js'));
const outputs = new Set(sources.map(outputOf));

// tsc neither removes the output of a deleted source nor notices that an output has gone.
for (const path of ['dist/apps', 'dist/libs'].flatMap(filesIn)) {
  if (/\.js(\.map)?$/.test(path) && !outputs.has(path.replace(/\.map$/, ''))) rmSync(join(root, path));
}

function compile() {
  run(process.execPath, ['node_modules/typescript/bin/tsc']);
  run(process.execPath, ['scripts/check-routes.mjs']);
  run(process.execPath, ['scripts/bundle.mjs']);
}

unlessFresh('dist/.stamp', ['tsconfig.json', 'scripts/bundle.mjs', INSTALL_STAMP, ...sources.toSorted()], () => {
  console.error('Building');
  compile();
});
if (![...outputs, ...BUNDLES].every(exists)) {
  rmSync(join(root, 'dist/tsconfig.tsbuildinfo'), { force: true });
  compile();
}

const CONSOLE_LIBS = ['libs/contract', 'libs/descriptor', 'libs/redaction'];
const consoleInputs = [CONSOLE, ...CONSOLE_LIBS].flatMap(filesIn).filter((path) => /(?<!\.spec)\.\w+$/.test(path));
unlessFresh('dist/console/.stamp', [INSTALL_STAMP, ...consoleInputs.toSorted()], () => {
  console.error('Building the console');
  const env = { ...process.env, NODE_ENV: 'production' };
  run(process.execPath, ['node_modules/vite/bin/vite.js', 'build', '--config', join(CONSOLE, 'vite.config.js')], {
    env,
  });
});
