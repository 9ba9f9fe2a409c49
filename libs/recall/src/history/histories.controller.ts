import { Controller, Get, Param, Query } from '@nestjs/common';
import { Caller, Requires, type Actor } from '#libs/auth';
import { GetHistory, pageOf, ReadTurns, SessionHistory, Turn, type Page } from '#libs/contract';
import { Operation } from '#libs/platform';
import { HistoriesService } from './histories.service.js';
import { TurnsService } from './turns.service.js';

@Controller('v1/sessions')
export class HistoriesController {
  constructor(
    private readonly histories: HistoriesService,
    private readonly turns: TurnsService,
  ) {}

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

  @Get(':id/turns')
  @Requires('session.read')
  @Operation('One turn of a session and its neighbours, as plain messages', pageOf(Turn))
  async listTurns(
    @Caller() actor: Actor,
    @Param('id') id: string,
    @Query({ schema: ReadTurns }) query: ReadTurns,
  ): Promise<Page<Turn>> {
    return { data: await this.turns.read(actor, id, query), next_page: null };
  }
}
