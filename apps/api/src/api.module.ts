import { Module } from '@nestjs/common';
import { AdminRoutesModule } from '#libs/admin';
import { AuthRoutesModule } from '#libs/auth';
import { CaptureModule } from '#libs/capture';
import { HandoffsModule } from '#libs/handoffs';
import { LifecycleModule } from '#libs/lifecycle';
import { McpModule } from '#libs/mcp';
import { MemoryModule } from '#libs/memory';
import { HttpModule } from '#libs/platform';
import { SearchModule } from '#libs/recall';
import { RetentionModule } from '#libs/retention';
import { SessionsModule } from '#libs/sessions';
import { UnservedController } from './unserved.controller.js';

/** Every module that has routes. Capture goes before sessions, or `attach` would be taken for a session's id. */
@Module({
  imports: [
    HttpModule,
    AuthRoutesModule,
    MemoryModule,
    SearchModule,
    CaptureModule,
    SessionsModule,
    LifecycleModule,
    HandoffsModule,
    McpModule,
    AdminRoutesModule,
    RetentionModule,
  ],
  controllers: [UnservedController],
})
export class ApiModule {}
