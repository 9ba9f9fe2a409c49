export { startRunner, type Runner } from './runner.js';
export type { Notice, RunnerOptions } from './settings.js';
