export { SendService } from './input/send.service.js';
export { RuntimeModule, StepsModule } from './runtime.module.js';
