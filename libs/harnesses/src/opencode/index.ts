import type { Adapter } from '../adapter.js';
import { opencodeArchive } from './archive.js';
import { opencodeConnector } from './connector.js';
import { opencodeResumer } from './resumer.js';

export const opencode: Adapter = { connector: opencodeConnector, archive: opencodeArchive, resumer: opencodeResumer };
