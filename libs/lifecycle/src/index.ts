export { LifecycleModule } from './lifecycle.module.js';
export { LifecycleService } from './lifecycle.service.js';
