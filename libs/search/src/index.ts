export { SearchIndex, type SearchDocument } from './search-index.js';
export { SearchIndexModule } from './search.module.js';
