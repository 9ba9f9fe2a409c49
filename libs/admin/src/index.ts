export { openAdmin, type Admin } from './admin.module.js';
export type { KeySummary, LoginLink, MemberRequest, TenantSummary } from './admin.service.js';
export { AdminRoutesModule } from './admin-routes.module.js';
export type { DueJob, JobFilter } from './due-jobs.js';
export type { Rotation } from './key-rotation.js';
export * from './archive/index.js';
