export { addClaim, liveClaims, tryLock, withLock, type Claim } from './claims.js';
export { openCluster, type Cluster, type ClusterOptions } from './cluster.js';
export { readIfPresent, writePrivateFile } from './files.js';
export { installPostgres, type InstallOptions } from './install.js';
export { findOnPath, findPrograms, SHARED_PROGRAMS, type Programs } from './programs.js';
