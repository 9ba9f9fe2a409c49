import { Module } from '@nestjs/common';
import { AuthModule } from '#libs/auth';
import { SessionsModule } from '#libs/sessions';
import { WorkspacesModule } from '#libs/workspaces';
import { ChainsService } from './chains.service.js';
import { Checkpoints } from './checkpoints.js';
import { CheckpointsRepository } from './checkpoints.repository.js';
import { Deliveries } from './deliveries.js';
import { ExpireHandoffJob } from './expire-handoff.job.js';
import { FreeHandoffsJob } from './free-handoffs.job.js';
import { HandoffsController } from './handoffs.controller.js';
import { HandoffsRepository } from './handoffs.repository.js';
import { HandoffsService } from './handoffs.service.js';
import { ReceiptsRepository } from './receipts.repository.js';

@Module({
  imports: [AuthModule, SessionsModule, WorkspacesModule],
  controllers: [HandoffsController],
  providers: [
    ChainsService,
    Checkpoints,
    CheckpointsRepository,
    Deliveries,
    ExpireHandoffJob,
    FreeHandoffsJob,
    HandoffsRepository,
    HandoffsService,
    ReceiptsRepository,
  ],
  exports: [Checkpoints, Deliveries, HandoffsRepository, HandoffsService],
})
export class HandoffsModule {}
