export { HostedBatons } from './hosted-batons.js';
export { LifecycleModule } from './lifecycle.module.js';
export { LifecycleService } from './lifecycle.service.js';
export { closureOf, draftOf, resultKeyOf, resultOf } from './loop-events.js';
export { Runtimes } from './runtimes.js';
export { WorkEndings } from './work-endings.js';
