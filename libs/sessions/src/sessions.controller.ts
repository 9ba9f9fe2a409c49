import { Body, Controller, Get, Param, Post, Query, Req, Res } from '@nestjs/common';
import { ApiProduces } from '@nestjs/swagger';
import type { Request, Response } from 'express';
import { Caller, ForRunners, Requires, type Actor } from '#libs/auth';
import {
  ListEvents,
  ListSessions,
  pageOf,
  Session,
  SessionEvent,
  SessionResource,
  StreamEvents,
  UpdateSession,
  type Page,
} from '#libs/contract';
import { Operation } from '#libs/platform';
import { EventStreams } from './event-streams.js';
import { SessionsService } from './sessions.service.js';

@Controller('v1/sessions')
export class SessionsController {
  constructor(
    private readonly sessions: SessionsService,
    private readonly streams: EventStreams,
  ) {}

  @Get()
  @Requires('session.read')
  @Operation('List sessions, newest first', pageOf(Session))
  list(@Caller() actor: Actor, @Query({ schema: ListSessions }) query: ListSessions): Promise<Page<Session>> {
    return this.sessions.list(actor, query);
  }

  @Get(':id')
  @Requires('session.read')
  @ForRunners('session')
  @Operation('Get a session', Session)
  get(@Caller() actor: Actor, @Param('id') id: string): Promise<Session> {
    return this.sessions.get(actor, id);
  }

  @Post(':id')
  @Requires('session.use')
  @Operation("Rename or group a session, patch its metadata, or change a hosted one's settings", Session)
  update(
    @Caller() actor: Actor,
    @Param('id') id: string,
    @Body({ schema: UpdateSession }) body: UpdateSession,
  ): Promise<Session> {
    return this.sessions.update(actor, id, body);
  }

  @Get(':id/resources')
  @Requires('session.read')
  @Operation('List the stores that are attached to a session', pageOf(SessionResource))
  async listResources(@Caller() actor: Actor, @Param('id') id: string): Promise<Page<SessionResource>> {
    return { data: (await this.sessions.get(actor, id)).resources, next_page: null };
  }

  @Get(':id/events')
  @Requires('session.read')
  @ForRunners('session')
  @Operation("List a session's events", pageOf(SessionEvent))
  listEvents(
    @Caller() actor: Actor,
    @Param('id') id: string,
    @Query({ schema: ListEvents }) query: ListEvents,
  ): Promise<Page<SessionEvent>> {
    return this.sessions.listEvents(actor, id, query);
  }

  @Get(':id/events/stream')
  @Requires('session.read')
  @ForRunners('session')
  @Operation("Follow a session's events, from now or from `Last-Event-ID`", SessionEvent)
  @ApiProduces('text/event-stream')
  stream(
    @Caller() actor: Actor,
    @Param('id') id: string,
    @Query({ schema: StreamEvents }) query: StreamEvents,
    @Req() request: Request,
    @Res() response: Response,
  ): Promise<void> {
    return this.streams.serve(actor, id, { ...query, after: request.get('last-event-id') || query.after }, response);
  }
}
