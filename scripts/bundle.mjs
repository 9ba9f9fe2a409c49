// Bundles the hook and the uploader, which start many times a minute. As one CommonJS file each they skip the ES
// module loader and the resolving of some thirty files.
import { renameSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { root } from './lib.mjs';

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

const { metafile, outputFiles } = await build({
  absWorkingDir: root,
  entryPoints: ['dist/apps/cli/src/capture/hook.js', 'dist/apps/cli/src/capture/uploader.js'],
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  plugins: [onlyWhatIsUsed],
  tsconfigRaw: {},
  metafile: true,
  write: false,
  logLevel: 'error',
});

for (const [bundle, { inputs }] of Object.entries(metafile.outputs)) {
  const foreign = Object.keys(inputs).find((path) => path.includes('node_modules/'));
  if (foreign) throw new Error(`${bundle} may use only Node's built-ins, but it pulls in ${foreign}.`);
}

// A connected agent may run the hook at any moment, so each file is replaced whole.
for (const { path, contents } of outputFiles) {
  writeFileSync(`${path}.tmp`, contents);
  renameSync(`${path}.tmp`, path);
}
