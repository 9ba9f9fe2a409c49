import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, constants, gzipSync } from 'node:zlib';
import { defaultClientConditions } from 'vite';

/** So that the server sends a file as it lies, and compresses nothing. */
const precompress = {
  name: 'precompress',
  writeBundle({ dir }) {
    for (const name of readdirSync(join(dir, 'assets')).filter((name) => /\.(js|css)$/.test(name))) {
      const path = join(dir, 'assets', name);
      const bytes = readFileSync(path);
      writeFileSync(`${path}.gz`, gzipSync(bytes, { level: 9 }));
      writeFileSync(`${path}.br`, brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 9 } }));
    }
  },
};

export default {
  root: import.meta.dirname,
  logLevel: 'warn',
  resolve: { conditions: ['carryover-source', ...defaultClientConditions] },
  plugins: [precompress],
  build: {
    outDir: '../../dist/console',
    emptyOutDir: true,
    // The content security policy allows no `data:` fonts.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 800,
    license: { fileName: 'licences.md' },
    rolldownOptions: {
      // A page that takes one constant from the contract should not load every schema.
      treeshake: { moduleSideEffects: (id) => (id.includes('/libs/contract/') ? false : undefined) },
      checks: { pluginTimings: false, moduleLevelDirective: false },
    },
  },
};
