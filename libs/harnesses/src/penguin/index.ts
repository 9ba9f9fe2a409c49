import type { Adapter } from '../adapter.js';

export const penguin: Adapter = {};
