import type { Adapter } from '../adapter.js';
import { codexArchive } from './archive.js';
import { codexConnector } from './connector.js';
import { codexResumer } from './resumer.js';

export const codex: Adapter = { connector: codexConnector, archive: codexArchive, resumer: codexResumer };
