import { Module } from '@nestjs/common';
import { AuthModule } from '#libs/auth';
import { HandoffsModule } from '#libs/handoffs';
import { LifecycleModule } from '#libs/lifecycle';
import { MaintenanceController } from './maintenance.controller.js';
import { OffboardingController } from './offboarding.controller.js';
import { OffboardingService } from './offboarding.service.js';

@Module({
  imports: [AuthModule, HandoffsModule, LifecycleModule],
  controllers: [MaintenanceController, OffboardingController],
  providers: [OffboardingService],
})
export class AdminRoutesModule {}
