import { Module } from '@nestjs/common';
import { AuthModule } from '#libs/auth';
import { EventLog } from './event-log.js';
import { EventStreams } from './event-streams.js';
import { SessionAccess } from './session-access.js';
import { SessionTransitions } from './session-transitions.js';
import { SessionsController } from './sessions.controller.js';
import { SessionsRepository } from './sessions.repository.js';
import { SessionsService } from './sessions.service.js';
import { SharesController } from './shares.controller.js';
import { SharesService } from './shares.service.js';

@Module({
  imports: [AuthModule],
  controllers: [SessionsController, SharesController],
  providers: [
    EventLog,
    EventStreams,
    SessionAccess,
    SessionsRepository,
    SessionsService,
    SessionTransitions,
    SharesService,
  ],
  exports: [EventLog, SessionsRepository, SessionsService, SessionTransitions],
})
export class SessionsModule {}
