import type { Adapter } from '../adapter.js';

export const pi: Adapter = {};
