import { claudeCodeConnector } from './claude-code/connector.js';
import type { Connector } from './connector.js';

export const CONNECTORS: Connector[] = [claudeCodeConnector];
