export type { Filters } from './ranking/candidates.js';
export type { Scope } from './ranking/corpus.js';
export { Searcher, type Found, type Hit } from './ranking/searcher.js';
export { SearchIndexModule } from './search-index.module.js';
export type { SearchDocument } from './store/document.js';
export { RebuildJob } from './store/rebuild.job.js';
export { SearchIndex } from './store/search-index.js';
