export { Links } from './links.js';
export { MemorySyncModule } from './memory-sync.module.js';
