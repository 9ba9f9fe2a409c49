import type { Adapter } from '../adapter.js';
import { geminiArchive } from './archive.js';
import { geminiConnector } from './connector.js';
import { geminiResumer } from './resumer.js';

export const geminiCli: Adapter = { connector: geminiConnector, archive: geminiArchive, resumer: geminiResumer };
