export { decodeText, fitsWindows, isIgnored, isMassDelete } from './files.js';
export { Ledger, writeOf, type Upload } from './ledger.js';
export { ancestorsOf, plan, type Base, type Local, type Remote, type Step, type Trees } from './plan.js';
export { FolderError } from './folder/errors.js';
export { FolderSync } from './folder/folder-sync.js';
export { DELETION_MODES, type MassDelete, type Progress, type SyncOptions } from './folder/options.js';
export type { Conflict, FlushReport, Report, Unsynced } from './folder/report.js';
export type { StoreServer } from './folder/server.js';
