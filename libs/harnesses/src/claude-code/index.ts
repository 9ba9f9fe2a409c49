import type { Adapter } from '../adapter.js';
import { claudeCodeConnector } from './connector.js';

export const claudeCode: Adapter = { connector: claudeCodeConnector };
