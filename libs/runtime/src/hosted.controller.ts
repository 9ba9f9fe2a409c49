import { Body, Controller, Get, Param, Post } from '@nestjs/common';
import { Caller, Requires, type Actor } from '#libs/auth';
import {
  CreateSession,
  ForkSession,
  pageOf,
  Resumed,
  ResumeSession,
  Session,
  SessionDocument,
  type Page,
} from '#libs/contract';
import { Operation } from '#libs/platform';
import { Documents } from './documents.js';
import { CreateService } from './starts/create.service.js';
import { ResumeService } from './starts/resume.service.js';

@Controller('v1/sessions')
export class HostedController {
  constructor(
    private readonly creations: CreateService,
    private readonly resumes: ResumeService,
    private readonly documents: Documents,
  ) {}

  @Post()
  @Requires('session.use')
  @Operation('Start a hosted session', Session)
  create(@Caller() actor: Actor, @Body({ schema: CreateSession }) body: CreateSession): Promise<Session> {
    return this.creations.create(actor, body);
  }

  @Post(':id/fork')
  @Requires('session.use')
  @Operation('Start a hosted session from the first turns of any that you can read', Session)
  fork(
    @Caller() actor: Actor,
    @Param('id') id: string,
    @Body({ schema: ForkSession }) body: ForkSession,
  ): Promise<Session> {
    return this.creations.fork(actor, id, body);
  }

  @Post(':id/resume')
  @Requires('session.use')
  @Operation('Open a session again, or give a hosted one a new runtime', Resumed)
  resume(
    @Caller() actor: Actor,
    @Param('id') id: string,
    @Body({ schema: ResumeSession }) body: ResumeSession,
  ): Promise<Resumed> {
    return this.resumes.resume(actor, id, body);
  }

  @Get(':id/documents')
  @Requires('session.read')
  @Operation("A session's question, plan, outputs and handoff, as far as it has them", pageOf(SessionDocument))
  async listDocuments(@Caller() actor: Actor, @Param('id') id: string): Promise<Page<SessionDocument>> {
    return { data: await this.documents.list(actor, id), next_page: null };
  }
}
