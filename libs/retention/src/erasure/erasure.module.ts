import { Module } from '@nestjs/common';
import { AuthModule } from '#libs/auth';
import { MemoryModule } from '#libs/memory';
import { MemorySyncModule } from '#libs/memory-sync';
import { IndexingModule } from '#libs/recall';
import { SearchIndexModule } from '#libs/search';
import { SessionsModule } from '#libs/sessions';
import { ErasureService } from './erasure.service.js';
import { ErasuresController } from './erasures.controller.js';
import { Erasures } from './erasures.js';
import { MemoryCleaners } from './memory-cleaners.js';
import { SessionCleaners } from './session-cleaners.js';
import { Sweeper } from './sweeper.js';

@Module({
  imports: [AuthModule, IndexingModule, MemoryModule, MemorySyncModule, SearchIndexModule, SessionsModule],
  controllers: [ErasuresController],
  providers: [Erasures, ErasureService, MemoryCleaners, SessionCleaners, Sweeper],
})
export class ErasureModule {}
