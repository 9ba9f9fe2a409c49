import type { Adapter } from '../adapter.js';

export const geminiCli: Adapter = {};
