import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { Caller, Requires, type Actor } from '#libs/auth';
import {
  AcceptHandoff,
  Claim,
  CreateHandoff,
  DeclineHandoff,
  Handoff,
  HandoffChain,
  ListHandoffs,
  pageOf,
  PassHandoff,
  type Page,
} from '#libs/contract';
import { Operation } from '#libs/platform';
import { ChainsService } from './chains.service.js';
import { HandoffsService } from './handoffs.service.js';

@Controller('v1/handoffs')
export class HandoffsController {
  constructor(
    private readonly handoffs: HandoffsService,
    private readonly chains: ChainsService,
  ) {}

  @Post()
  @Requires('handoff.use')
  @Operation('Leave a handoff', Handoff)
  create(@Caller() actor: Actor, @Body({ schema: CreateHandoff }) body: CreateHandoff): Promise<Handoff> {
    return this.handoffs.create(actor, body);
  }

  @Get()
  @Requires('handoff.read')
  @Operation('List the handoffs that you may see, newest first', pageOf(Handoff))
  list(@Caller() actor: Actor, @Query({ schema: ListHandoffs }) query: ListHandoffs): Promise<Page<Handoff>> {
    return this.handoffs.list(actor, query);
  }

  @Get(':id')
  @Requires('handoff.read')
  @Operation('Get a handoff', Handoff)
  get(@Caller() actor: Actor, @Param('id') id: string): Promise<Handoff> {
    return this.handoffs.get(actor, id);
  }

  @Get(':id/chain')
  @Requires('handoff.read')
  @Operation('Follow the work of a handoff back and on, through the sessions that had it', HandoffChain)
  chain(@Caller() actor: Actor, @Param('id') id: string): Promise<HandoffChain> {
    return this.chains.get(actor, id);
  }

  @Post(':id/accept')
  @Requires('handoff.use')
  @Operation('Take a handoff into one of your sessions. Exactly one session gets it', Claim)
  accept(
    @Caller() actor: Actor,
    @Param('id') id: string,
    @Body({ schema: AcceptHandoff }) body: AcceptHandoff,
  ): Promise<Claim> {
    return this.handoffs.accept(actor, id, body.session_id);
  }

  @Post(':id/pass')
  @Requires('handoff.use')
  @Operation('Pass a handoff on to a colleague, or to anyone in the workspace', Handoff)
  pass(
    @Caller() actor: Actor,
    @Param('id') id: string,
    @Body({ schema: PassHandoff }) body: PassHandoff,
  ): Promise<Handoff> {
    return this.handoffs.pass(actor, id, body);
  }

  @Post(':id/decline')
  @Requires('handoff.use')
  @Operation('Send a handoff that is for you back to its sender', Handoff)
  decline(
    @Caller() actor: Actor,
    @Param('id') id: string,
    @Body({ schema: DeclineHandoff }) body: DeclineHandoff,
  ): Promise<Handoff> {
    return this.handoffs.decline(actor, id, body);
  }

  @Post(':id/cancel')
  @Requires('handoff.use')
  @Operation('Withdraw a handoff that you left', Handoff)
  cancel(@Caller() actor: Actor, @Param('id') id: string): Promise<Handoff> {
    return this.handoffs.cancel(actor, id);
  }
}
