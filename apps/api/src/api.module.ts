import { Module } from '@nestjs/common';
import { AuthModule } from '#libs/auth';
import { MemoryModule } from '#libs/memory';
import { HttpModule } from '#libs/platform';
import { SearchModule } from '#libs/recall';

/** Every module that has routes. */
@Module({
  imports: [HttpModule, AuthModule, MemoryModule, SearchModule],
})
export class ApiModule {}
