import type { Adapter } from '../adapter.js';

export const opencode: Adapter = {};
