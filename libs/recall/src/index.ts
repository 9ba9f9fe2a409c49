export { SearchModule } from './search.module.js';
export { SearchService, type MemorySearch } from './search.service.js';
