export { CaptureModule } from './capture.module.js';
export { RecordService } from './record.service.js';
