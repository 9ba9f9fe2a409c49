import type { Adapter } from '../adapter.js';
import { cursorArchive } from './archive.js';
import { cursorConnector } from './connector.js';

export const cursor: Adapter = { connector: cursorConnector, archive: cursorArchive };
