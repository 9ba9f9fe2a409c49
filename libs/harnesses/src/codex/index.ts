import type { Adapter } from '../adapter.js';

export const codex: Adapter = {};
