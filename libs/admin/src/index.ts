export { openAdmin, type Admin } from './admin.module.js';
export type { KeySummary, NewKey, TenantSummary } from './admin.service.js';
