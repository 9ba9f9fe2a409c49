export { ARCHIVES, CONNECTORS, RESUMERS } from './adapters.js';
export type * from './archive.js';
export type { Connector, Inspection, Launcher, Machine, Outcome, Receipts } from './connector.js';
export { isOnPath } from './programs.js';
export { findRecorder } from './recorders.js';
export type * from './resumer.js';
export { quote } from './shell.js';
export { fieldsOf, stringOf, timeOf } from './values.js';
export { plainTextOf, SessionLines } from './opensre/export.js';
