import type { Adapter } from '../adapter.js';
import { penguinArchive } from './archive.js';

export const penguin: Adapter = { archive: penguinArchive };
