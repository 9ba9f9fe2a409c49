import { Module } from '@nestjs/common';
import { AuthModule } from '#libs/auth';
import { WorkspacesModule } from '#libs/workspaces';
import { EventLog } from './event-log.js';
import { EventStreams } from './event-streams.js';
import { HostedSettings } from './hosted/hosted-settings.js';
import { Previews } from './hosted/previews.js';
import { IdleStreams } from './idle-streams.js';
import { IndexRequests } from './index-requests.js';
import { Resumptions } from './resumptions.js';
import { SessionAccess } from './session-access.js';
import { SessionTransitions } from './session-transitions.js';
import { SessionsController } from './sessions.controller.js';
import { SessionsRepository } from './sessions.repository.js';
import { SessionsService } from './sessions.service.js';
import { SharesController } from './shares.controller.js';
import { SharesService } from './shares.service.js';

@Module({
  imports: [AuthModule, WorkspacesModule],
  controllers: [SessionsController, SharesController],
  providers: [
    EventLog,
    EventStreams,
    HostedSettings,
    IdleStreams,
    IndexRequests,
    Previews,
    Resumptions,
    SessionAccess,
    SessionsRepository,
    SessionsService,
    SessionTransitions,
    SharesService,
  ],
  exports: [
    EventLog,
    IndexRequests,
    Previews,
    Resumptions,
    SessionAccess,
    SessionsRepository,
    SessionsService,
    SessionTransitions,
  ],
})
export class SessionsModule {}
