import { Body, Controller, Get, Post, Query } from '@nestjs/common';
import { Caller, Requires, type Actor } from '#libs/auth';
import { CaptureHealth, ListCaptureHealth, pageOf, ReportCaptureHealth, type Page } from '#libs/contract';
import { Operation } from '#libs/platform';
import { CaptureHealthService } from './health.service.js';

@Controller('v1/capture_health')
export class CaptureHealthController {
  constructor(private readonly health: CaptureHealthService) {}

  @Post()
  @Requires('session.use')
  @Operation("Say how capture is doing on the caller's machine", CaptureHealth)
  report(
    @Caller() actor: Actor,
    @Body({ schema: ReportCaptureHealth }) body: ReportCaptureHealth,
  ): Promise<CaptureHealth> {
    return this.health.report(actor, body);
  }

  @Get()
  @Requires('session.read')
  @Operation('What each machine last said of its capture, by harness', pageOf(CaptureHealth))
  list(
    @Caller() actor: Actor,
    @Query({ schema: ListCaptureHealth }) query: ListCaptureHealth,
  ): Promise<Page<CaptureHealth>> {
    return this.health.list(actor, query);
  }
}
