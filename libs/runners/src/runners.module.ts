import { Module } from '@nestjs/common';
import { AuthModule } from '#libs/auth';
import { ActivityController } from './activity.controller.js';
import { ActivityService } from './activity.service.js';
import { EnvironmentsController } from './environments.controller.js';
import { Environments } from './environments.js';
import { EnvironmentsService } from './environments.service.js';
import { Leases } from './leases.js';
import { Polls } from './polls.js';
import { WorkItems } from './work-items.js';
import { WorkController } from './work.controller.js';
import { WorkService } from './work.service.js';

const exported = [Environments, WorkItems, WorkService];

@Module({
  imports: [AuthModule],
  controllers: [ActivityController, EnvironmentsController, WorkController],
  providers: [ActivityService, ...exported, EnvironmentsService, Leases, Polls],
  exports: exported,
})
export class RunnersModule {}
