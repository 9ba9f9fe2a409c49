export { startRunner, type Runner } from './runner.js';
export { DEFAULTS, type Notice, type RunnerOptions } from './settings.js';
