import { Module } from '@nestjs/common';
import { AdminRoutesModule } from '#libs/admin';
import { AuthRoutesModule } from '#libs/auth';
import { CaptureModule } from '#libs/capture';
import { HandoffsModule } from '#libs/handoffs';
import { LifecycleModule } from '#libs/lifecycle';
import { McpModule } from '#libs/mcp';
import { MemoryModule } from '#libs/memory';
import { HttpModule } from '#libs/platform';
import { HistoriesModule, OverviewModule, ReceiptsModule, SearchModule, StaleMarksModule } from '#libs/recall';
import { ErasureModule, RetentionModule } from '#libs/retention';
import { RunnersModule } from '#libs/runners';
import { RuntimeModule } from '#libs/runtime';
import { SessionsModule } from '#libs/sessions';
import { ConsoleController } from './console.controller.js';
import { EventsController } from './events.controller.js';
import { UnservedController } from './unserved.controller.js';

/** Every module that has routes. Capture goes before sessions, or `attach` would be taken for a session's id. */
@Module({
  imports: [
    HttpModule,
    AuthRoutesModule,
    MemoryModule,
    CaptureModule,
    SearchModule,
    StaleMarksModule,
    SessionsModule,
    HistoriesModule,
    ReceiptsModule,
    OverviewModule,
    LifecycleModule,
    RunnersModule,
    RuntimeModule,
    HandoffsModule,
    McpModule,
    AdminRoutesModule,
    RetentionModule,
    ErasureModule,
  ],
  controllers: [EventsController, UnservedController, ConsoleController],
})
export class ApiModule {}
