// Generates the Prisma client if the schema has changed.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { root, run, unlessFresh } from './lib.mjs';

const SCHEMA = 'prisma/schema.prisma';
const OUTPUT = 'libs/platform/src/database/generated';

if (existsSync(join(root, SCHEMA))) {
  unlessFresh(`${OUTPUT}/.stamp`, [SCHEMA, 'node_modules/prisma/package.json'], () => {
    rmSync(join(root, OUTPUT), { recursive: true, force: true });
    // Prisma downloads its schema engine unless told where one is. `generate` never runs it, so any file will do.
    const env = { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: '1' };
    run(process.execPath, ['node_modules/prisma/build/index.js', 'generate', '--no-hints'], { env });
  });
}
