import { Controller, Get, Query } from '@nestjs/common';
import { Caller, Requires, type Actor } from '#libs/auth';
import { DailyActivity, Overview, ReadActivity } from '#libs/contract';
import { Operation } from '#libs/platform';
import { ActivityService } from './activity.service.js';
import { OverviewService } from './overview.service.js';

/** A part that the caller has no permission to read is empty. */
@Controller('v1/overview')
export class OverviewController {
  constructor(
    private readonly overview: OverviewService,
    private readonly activity: ActivityService,
  ) {}

  @Get()
  @Requires('workspace.read')
  @Operation('See what waits for you in the workspace, and what has happened lately', Overview)
  get(@Caller() actor: Actor): Promise<Overview> {
    return this.overview.get(actor);
  }

  @Get('activity')
  @Requires('workspace.read')
  @Operation('Count sessions, memory changes and handoffs by day', DailyActivity)
  getActivity(@Caller() actor: Actor, @Query({ schema: ReadActivity }) query: ReadActivity): Promise<DailyActivity> {
    return this.activity.get(actor, query);
  }
}
