import { Body, Controller, Delete, Param, Post } from '@nestjs/common';
import { Caller, Requires, type Actor } from '#libs/auth';
import { CloseSession, DeletedSession, Session } from '#libs/contract';
import { Operation } from '#libs/platform';
import { LifecycleService } from './lifecycle.service.js';

@Controller('v1/sessions/:id')
export class LifecycleController {
  constructor(private readonly lifecycle: LifecycleService) {}

  @Post('close')
  @Requires('session.use')
  @Operation("Close a session, which frees its baton. An admin may close anyone's", Session)
  close(
    @Caller() actor: Actor,
    @Param('id') id: string,
    @Body({ schema: CloseSession }) body: CloseSession,
  ): Promise<Session> {
    return this.lifecycle.close(actor, id, body);
  }

  @Post('finalize')
  @Requires('session.use')
  @Operation('End a session for good: it takes no more events', Session)
  finalize(@Caller() actor: Actor, @Param('id') id: string): Promise<Session> {
    return this.lifecycle.change(actor, id, 'finalize');
  }

  @Post('archive')
  @Requires('session.use')
  @Operation('Hide a session from lists, and make it read-only', Session)
  archive(@Caller() actor: Actor, @Param('id') id: string): Promise<Session> {
    return this.lifecycle.change(actor, id, 'archive');
  }

  @Post('unarchive')
  @Requires('session.use')
  @Operation('Bring an archived session back', Session)
  unarchive(@Caller() actor: Actor, @Param('id') id: string): Promise<Session> {
    return this.lifecycle.change(actor, id, 'unarchive');
  }

  @Delete()
  @Requires('session.use')
  @Operation('Delete a session, its events and its automatic batons. It is never recorded again', DeletedSession)
  async delete(@Caller() actor: Actor, @Param('id') id: string): Promise<DeletedSession> {
    await this.lifecycle.delete(actor, id);
    return { id, type: 'session_deleted' };
  }
}
