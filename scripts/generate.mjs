// Generates the Prisma client if the schema has changed.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { root, run, unlessFresh } from './lib.mjs';

const OUTPUT = 'libs/platform/src/database/generated';

if (existsSync(join(root, 'prisma/schema.prisma'))) {
  const schema = readdirSync(join(root, 'prisma'), { recursive: true })
    .filter((name) => name.endsWith('.prisma'))
    .map((name) => join('prisma', name));

  unlessFresh(`${OUTPUT}/.stamp`, [...schema.toSorted(), 'node_modules/prisma/package.json'], () => {
    rmSync(join(root, OUTPUT), { recursive: true, force: true });
    // Prisma downloads its schema engine unless told where one is. `generate` never runs it, so any file will do.
    const env = { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: '1' };
    run(process.execPath, ['node_modules/prisma/build/index.js', 'generate', '--schema=prisma', '--no-hints'], { env });
  });
}
