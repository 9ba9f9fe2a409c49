import { Controller, Get } from '@nestjs/common';
import { Caller, Requires, type Actor } from '#libs/auth';
import { EnvironmentActivity, pageOf, type Page } from '#libs/contract';
import { Operation } from '#libs/platform';
import { ActivityService } from './activity.service.js';

@Controller('v1/environment_activity')
export class ActivityController {
  constructor(private readonly activity: ActivityService) {}

  @Get()
  @Requires('session.use')
  @Operation('The runners and the queue of each environment that you may see', pageOf(EnvironmentActivity))
  async list(@Caller() actor: Actor): Promise<Page<EnvironmentActivity>> {
    return { data: await this.activity.list(actor), next_page: null };
  }
}
