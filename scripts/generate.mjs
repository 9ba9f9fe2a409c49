// Generates the Prisma client if the schema has changed.
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { INSTALL_STAMP } from './install.mjs';
import { root, run, unlessFresh } from './lib.mjs';

const OUTPUT = 'libs/platform/src/database/generated';

const schema = readdirSync(join(root, 'prisma'), { recursive: true })
  .filter((name) => name.endsWith('.prisma'))
  .map((name) => join('prisma', name));

unlessFresh(`${OUTPUT}/.stamp`, [...schema.toSorted(), INSTALL_STAMP], () => {
  rmSync(join(root, OUTPUT), { recursive: true, force: true });
  // Prisma downloads its schema engine unless told where one is. `generate` never runs it, so any file will do.
  const env = { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: '1' };
  const args = ['generate', '--no-hints', '--config', 'prisma/prisma.config.ts'];
  run(process.execPath, ['node_modules/prisma/build/index.js', ...args], { env });
});
