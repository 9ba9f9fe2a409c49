export { restore, type Restored } from './restore.js';
export { backUp, exportTenant } from './snapshot.js';
export { verifyArchive, type ArchiveSummary } from './summary.js';
export { deleteTenant, type Deleted } from './tenant-delete.js';
export { importTenant, type Imported, type ImportOptions } from './tenant-import.js';
