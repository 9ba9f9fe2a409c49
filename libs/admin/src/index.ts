export { openAdmin, type Admin } from './admin.module.js';
export type { KeySummary, LoginLink, MemberRequest, TenantSummary } from './admin.service.js';
export { OffboardingModule } from './offboarding.module.js';
