import { Body, Controller, Get, Param, Post, Query, Req, Res } from '@nestjs/common';
import type { Request, Response } from 'express';
import { Caller, ForRunners, Requires, type Actor } from '#libs/auth';
import {
  Heartbeat,
  ListWork,
  pageOf,
  PollWork,
  SendHeartbeat,
  UpdateWork,
  Work,
  WorkStats,
  type Page,
} from '#libs/contract';
import { mapPage, Operation } from '#libs/platform';
import { Leases } from './leases.js';
import { Polls } from './polls.js';
import { toWorkResource } from './work-items.js';
import { WorkService } from './work.service.js';

@Controller('v1/environments/:environment/work')
export class WorkController {
  constructor(
    private readonly work: WorkService,
    private readonly polls: Polls,
    private readonly leases: Leases,
  ) {}

  @Get()
  @Requires('session.use')
  @ForRunners('queue')
  @Operation("List an environment's work items, newest first", pageOf(Work))
  async list(
    @Caller() actor: Actor,
    @Param('environment') environment: string,
    @Query({ schema: ListWork }) query: ListWork,
  ): Promise<Page<Work>> {
    return mapPage(await this.work.list(actor, environment, query), toWorkResource);
  }

  @Get('poll')
  @Requires('session.use')
  @ForRunners('queue')
  @Operation('Take the next work item, with its token, or null', Work.nullable())
  async poll(
    @Caller() actor: Actor,
    @Param('environment') environment: string,
    @Query({ schema: PollWork }) query: PollWork,
    @Req() request: Request,
    @Res() response: Response,
  ): Promise<void> {
    const gone = new AbortController();
    response.once('close', () => gone.abort());
    // Left to Nest, null would be an empty body.
    response.json(
      await this.polls.poll(actor, environment, { ...query, workerId: request.get('anthropic-worker-id') }, gone),
    );
  }

  @Get('stats')
  @Requires('session.use')
  @ForRunners('queue')
  @Operation('How much work waits, and how many runners have polled lately', WorkStats)
  stats(@Caller() actor: Actor, @Param('environment') environment: string): Promise<WorkStats> {
    return this.polls.stats(actor, environment);
  }

  @Get(':work')
  @Requires('session.use')
  @Operation('Get a work item', Work)
  async get(
    @Caller() actor: Actor,
    @Param('environment') environment: string,
    @Param('work') work: string,
  ): Promise<Work> {
    return toWorkResource(await this.work.get(actor, { environment, work }));
  }

  @Post(':work')
  @Requires('session.use')
  @Operation("Patch a work item's metadata", Work)
  async update(
    @Caller() actor: Actor,
    @Param('environment') environment: string,
    @Param('work') work: string,
    @Body({ schema: UpdateWork }) body: UpdateWork,
  ): Promise<Work> {
    return toWorkResource(await this.work.update(actor, { environment, work }, body));
  }

  @Post(':work/ack')
  @Requires('session.use')
  @ForRunners('lease')
  @Operation('Accept an item that was polled, so that it is not offered again', Work)
  async acknowledge(
    @Caller() actor: Actor,
    @Param('environment') environment: string,
    @Param('work') work: string,
  ): Promise<Work> {
    return toWorkResource(await this.leases.acknowledge(actor, { environment, work }));
  }

  @Post(':work/heartbeat')
  @Requires('session.use')
  @ForRunners('lease')
  @Operation("Claim or extend an item's lease, and learn whether to stop", Heartbeat)
  heartbeat(
    @Caller() actor: Actor,
    @Param('environment') environment: string,
    @Param('work') work: string,
    @Query({ schema: SendHeartbeat }) query: SendHeartbeat,
  ): Promise<Heartbeat> {
    return this.leases.heartbeat(actor, { environment, work }, query);
  }
}
