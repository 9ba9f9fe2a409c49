import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const require = createRequire(import.meta.url);

export const { version: VERSION } = require('#package.json') as { version: string };

/** The `carryover` script of this very installation. */
export const BIN = join(dirname(require.resolve('#package.json')), 'bin', 'carryover.js');
