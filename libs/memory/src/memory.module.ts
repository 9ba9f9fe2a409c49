import { Module } from '@nestjs/common';
import { AuthModule } from '#libs/auth';
import { SearchIndexModule } from '#libs/search';
import { WorkspacesModule } from '#libs/workspaces';
import { BriefingMemories } from './briefing-memories.js';
import { ByIdController } from './by-id.controller.js';
import { ChangeFeed } from './change-feed.js';
import { ConflictService } from './conflict.service.js';
import { Conflicts } from './conflicts.js';
import { GuardedWrites } from './guarded-writes.js';
import { HistoryController } from './history.controller.js';
import { MemoriesController } from './memories.controller.js';
import { MemoriesRepository } from './memories.repository.js';
import { MemoryPruning } from './memory-pruning.js';
import { MemoryWriter } from './memory-writer.js';
import { MemoryService } from './memory.service.js';
import { OutlineController } from './outline.controller.js';
import { OutlineService } from './outline.service.js';
import { ProjectsController } from './projects.controller.js';
import { ProjectsService } from './projects.service.js';
import { ProvenanceController } from './provenance/provenance.controller.js';
import { RestoreService } from './provenance/restore.service.js';
import { RevertPlanner } from './provenance/revert-planner.js';
import { RevertService } from './provenance/revert.service.js';
import { Snapshots } from './provenance/snapshots.js';
import { StoresController } from './stores.controller.js';
import { MemoryStores } from './stores.js';
import { StoreService } from './stores.service.js';
import { Supersessions } from './supersessions.js';
import { SyncController } from './sync.controller.js';
import { VersionService } from './versions.service.js';
import { WorkspacesController } from './workspaces.controller.js';
import { WorkspacesService } from './workspaces.service.js';

const exported = [
  BriefingMemories,
  Conflicts,
  ConflictService,
  GuardedWrites,
  MemoriesRepository,
  MemoryPruning,
  MemoryService,
  MemoryStores,
  MemoryWriter,
  ProjectsService,
  RestoreService,
  RevertService,
  StoreService,
  Supersessions,
  VersionService,
];

@Module({
  imports: [AuthModule, SearchIndexModule, WorkspacesModule],
  controllers: [
    ByIdController,
    HistoryController,
    MemoriesController,
    OutlineController,
    ProjectsController,
    ProvenanceController,
    StoresController,
    SyncController,
    WorkspacesController,
  ],
  providers: [...exported, ChangeFeed, OutlineService, RevertPlanner, Snapshots, WorkspacesService],
  exports: exported,
})
export class MemoryModule {}
