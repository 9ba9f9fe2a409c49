import type { Adapter } from '../adapter.js';

export const opensre: Adapter = {};
