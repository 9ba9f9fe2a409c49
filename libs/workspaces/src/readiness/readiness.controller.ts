import { Controller, Get, HttpCode, Param, Post, Query } from '@nestjs/common';
import { ApiAcceptedResponse, ApiOperation } from '@nestjs/swagger';
import { Caller, Requires, type Principal } from '#libs/auth';
import { Readiness, ReadinessQuery } from '#libs/contract';
import { Operation } from '#libs/platform';
import { ReadinessService } from './readiness.service.js';

@Controller('v1/workspaces/:workspace')
export class ReadinessController {
  constructor(private readonly readiness: ReadinessService) {}

  @Get('readiness')
  @Requires('workspace.read')
  @Operation('Whether a hosted session could start now and, for an admin, which check fails', Readiness)
  get(
    @Caller() caller: Principal,
    @Param('workspace') workspace: string,
    @Query({ schema: ReadinessQuery }) query: ReadinessQuery,
  ): Promise<Readiness> {
    return this.readiness.get(caller, workspace, query);
  }

  @Post('prewarm')
  @Requires('session.use')
  @HttpCode(202)
  @ApiOperation({ summary: 'Check readiness in the background, so that the next session need not wait for it' })
  @ApiAcceptedResponse({ description: 'The check is queued.' })
  async prewarm(@Caller() caller: Principal, @Param('workspace') workspace: string): Promise<{ type: 'prewarm' }> {
    await this.readiness.prewarm(caller, workspace);
    return { type: 'prewarm' };
  }
}
