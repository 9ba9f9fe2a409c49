import { Module } from '@nestjs/common';
import { AuthModule } from '#libs/auth';
import { HttpModule } from '#libs/platform';

/** Every module that has routes. */
@Module({
  imports: [HttpModule, AuthModule],
})
export class ApiModule {}
