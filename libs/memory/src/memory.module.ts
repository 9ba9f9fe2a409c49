import { Module } from '@nestjs/common';
import { AuthModule } from '#libs/auth';
import { SearchIndexModule } from '#libs/search';
import { WorkspacesModule } from '#libs/workspaces';
import { BriefingMemories } from './briefing-memories.js';
import { ByIdController } from './by-id.controller.js';
import { Conflicts } from './conflicts.js';
import { DirectoryController } from './directory.controller.js';
import { DirectoryService } from './directory.service.js';
import { HistoryController } from './history.controller.js';
import { MemoriesController } from './memories.controller.js';
import { MemoriesRepository } from './memories.repository.js';
import { MemoryWriter } from './memory-writer.js';
import { MemoryService } from './memory.service.js';
import { StoresController } from './stores.controller.js';
import { MemoryStores } from './stores.js';
import { StoreService } from './stores.service.js';
import { VersionService } from './versions.service.js';

const exported = [
  BriefingMemories,
  Conflicts,
  DirectoryService,
  MemoryService,
  MemoryStores,
  StoreService,
  VersionService,
];

@Module({
  imports: [AuthModule, SearchIndexModule, WorkspacesModule],
  controllers: [ByIdController, DirectoryController, HistoryController, MemoriesController, StoresController],
  providers: [...exported, MemoriesRepository, MemoryWriter],
  exports: exported,
})
export class MemoryModule {}
