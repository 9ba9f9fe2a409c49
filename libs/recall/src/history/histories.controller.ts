import { Controller, Get, Param, Query } from '@nestjs/common';
import { Caller, Requires, type Actor } from '#libs/auth';
import { GetHistory, SessionHistory } from '#libs/contract';
import { Operation } from '#libs/platform';
import { HistoriesService } from './histories.service.js';

@Controller('v1/sessions')
export class HistoriesController {
  constructor(private readonly histories: HistoriesService) {}

  @Get(':id/history')
  @Requires('session.read')
  @Operation("A session's conversation as plain messages, for another agent to go on from", SessionHistory)
  get(
    @Caller() actor: Actor,
    @Param('id') id: string,
    @Query({ schema: GetHistory }) query: GetHistory,
  ): Promise<SessionHistory> {
    return this.histories.get(actor, id, query.max_bytes);
  }
}
