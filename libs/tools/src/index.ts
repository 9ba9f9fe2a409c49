export type { ToolCall } from './tool.js';
export { Toolbox } from './toolbox.js';
export { ToolsModule } from './tools.module.js';
