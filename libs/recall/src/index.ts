export { SearchModule } from './search.module.js';
export { SearchService, type MemorySearch } from './search.service.js';
export { Briefings, BriefingsModule } from './briefing/briefings.js';
export { fence, inertLine } from './fence.js';
