export { SearchModule } from './search/search.module.js';
export { SearchService } from './search/search.service.js';
export { IndexingModule } from './indexing/indexing.module.js';
export { Unindexer } from './indexing/unindexer.js';
export { TurnsService } from './history/turns.service.js';
export { Briefings, BriefingsModule } from './briefing/briefings.js';
export { HistoriesModule } from './history/histories.module.js';
export { HistoriesService } from './history/histories.service.js';
export { fence, inertLine } from './fence.js';
