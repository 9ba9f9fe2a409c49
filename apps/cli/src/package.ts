import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const require = createRequire(import.meta.url);

/** The `carryover` script of this very installation. */
export const BIN = join(dirname(require.resolve('#package.json')), 'bin', 'carryover.js');
