export { SearchIndex, type SearchDocument } from './search-index.js';
export { SearchIndexModule } from './search-index.module.js';
export { Searcher, type Hit } from './searcher.js';
