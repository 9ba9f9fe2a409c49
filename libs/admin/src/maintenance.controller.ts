import { Controller, Get, Post } from '@nestjs/common';
import { Requires } from '#libs/auth';
import { MaintenanceStatus } from '#libs/contract';
import { Maintenance, Operation } from '#libs/platform';

@Controller('internal/maintenance')
export class MaintenanceController {
  constructor(private readonly maintenance: Maintenance) {}

  @Post('activate')
  @Requires('operator')
  @Operation('Stop sessions from being created or resumed, in every tenant', MaintenanceStatus)
  activate(): Promise<MaintenanceStatus> {
    return this.maintenance.set(true);
  }

  @Post('deactivate')
  @Requires('operator')
  @Operation('Let sessions be created and resumed again', MaintenanceStatus)
  deactivate(): Promise<MaintenanceStatus> {
    return this.maintenance.set(false);
  }

  @Get('status')
  @Requires('operator')
  @Operation('Whether the barrier is up, and how many admissions are under way', MaintenanceStatus)
  status(): Promise<MaintenanceStatus> {
    return this.maintenance.status();
  }
}
