import { Module } from '@nestjs/common';
import { AuthModule } from '#libs/auth';
import { EventLog } from './event-log.js';
import { EventStreams } from './event-streams.js';
import { SessionTransitions } from './session-transitions.js';
import { SessionsController } from './sessions.controller.js';
import { SessionsRepository } from './sessions.repository.js';
import { SessionsService } from './sessions.service.js';

@Module({
  imports: [AuthModule],
  controllers: [SessionsController],
  providers: [EventLog, EventStreams, SessionsRepository, SessionsService, SessionTransitions],
  exports: [EventLog, SessionsRepository, SessionsService, SessionTransitions],
})
export class SessionsModule {}
