import type { Adapter } from '../adapter.js';

export const cursor: Adapter = {};
