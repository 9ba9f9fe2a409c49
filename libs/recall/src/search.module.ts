import { Module } from '@nestjs/common';
import { MemoryModule } from '#libs/memory';
import { SearchIndexModule } from '#libs/search';
import { SearchController } from './search.controller.js';
import { SearchService } from './search.service.js';

@Module({
  imports: [MemoryModule, SearchIndexModule],
  controllers: [SearchController],
  providers: [SearchService],
  exports: [SearchService],
})
export class SearchModule {}
