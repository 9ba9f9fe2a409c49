export { demandUsable, Environments } from './environments.js';
export { RunnersModule } from './runners.module.js';
export { toWorkResource, WorkItems, type WorkItem } from './work-items.js';
export { WorkService, type WorkRef } from './work.service.js';
