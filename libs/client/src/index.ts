export * from './api.js';
export * from './errors.js';
export { locate } from './git.js';
export * from './home.js';
export * from './mcp-context.js';
export * from './sign-in.js';
export type { StreamMessage } from './sse.js';
