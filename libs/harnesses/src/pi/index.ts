import type { Adapter } from '../adapter.js';
import { piArchive } from './archive.js';
import { piConnector } from './connector.js';
import { piResumer } from './resumer.js';

export const pi: Adapter = { connector: piConnector, archive: piArchive, resumer: piResumer };
