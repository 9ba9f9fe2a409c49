export { emptyNotes, type LoggedEvent, type WorkNotes } from './baton/work-notes.js';
export { Checkpoints, type Activity } from './checkpoints.js';
export { Deliveries } from './deliveries.js';
export { stateAt, type Handoff } from './handoff.js';
export { HandoffsModule } from './handoffs.module.js';
export { HandoffsRepository, visibleTo as handoffsVisibleTo } from './handoffs.repository.js';
export { HandoffsService } from './handoffs.service.js';
export type { Obstacle } from './spot.js';
