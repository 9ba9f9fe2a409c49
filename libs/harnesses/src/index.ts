export type * from './connector.js';
export { CONNECTORS } from './connectors.js';
export { findRecorder } from './recorders.js';
export { quote } from './shell.js';
