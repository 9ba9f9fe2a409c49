import type { Adapter } from '../adapter.js';
import { opensreArchive } from './archive.js';

export const opensre: Adapter = { archive: opensreArchive };
