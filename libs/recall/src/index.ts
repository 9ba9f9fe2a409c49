export { SearchModule } from './search.module.js';
export { SearchService, type MemorySearch } from './search.service.js';
export { Briefings, BriefingsModule } from './briefing/briefings.js';
export { HistoriesModule } from './history/histories.module.js';
export { HistoriesService } from './history/histories.service.js';
export { fence, inertLine } from './fence.js';
