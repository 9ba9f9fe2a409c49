export type { Author, Signer } from './author.js';
export { BriefingMemories, type BriefingMemory } from './briefing-memories.js';
export { ConflictService } from './conflict.service.js';
export { Conflicts, fingerprintOfConflict, type MemoryConflict } from './conflicts.js';
export { ProjectsService } from './projects.service.js';
export { RestoreService } from './provenance/restore.service.js';
export { RevertService } from './provenance/revert.service.js';
export { readNote } from './front-matter.js';
export { MemoriesRepository, type ListedMemory, type Memory, type MemoryRef } from './memories.repository.js';
export { MemoryPruning } from './memory-pruning.js';
export { MemoryWriter } from './memory-writer.js';
export { MemoryModule } from './memory.module.js';
export { MemoryService } from './memory.service.js';
export {
  toConflictResource,
  toListItemResource,
  toMemoryResource,
  toProjectResource,
  toVersionResource,
} from './resources.js';
export { demandInUse, MemoryStores, type MemoryStore } from './stores.js';
export { StoreService } from './stores.service.js';
export { Supersessions } from './supersessions.js';
export { VersionService, type MemoryVersion } from './versions.service.js';
export { GuardedWrites } from './guarded-writes.js';
export { refuseSecrets } from './refusals.js';
