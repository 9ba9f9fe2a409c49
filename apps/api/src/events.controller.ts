import { Body, Controller, Param, Post } from '@nestjs/common';
import { Caller, ForRunners, Requires, type Actor } from '#libs/auth';
import { RecordService } from '#libs/capture';
import { SendEvents, SentEvents } from '#libs/contract';
import { Operation } from '#libs/platform';
import { SendService } from '#libs/runtime';
import { SessionsService } from '#libs/sessions';

/** The one route that capture and the hosted loop share. Neither may import the other. */
@Controller('v1/sessions')
export class EventsController {
  constructor(
    private readonly sessions: SessionsService,
    private readonly attached: RecordService,
    private readonly hosted: SendService,
  ) {}

  @Post(':id/events')
  @Requires('session.use')
  @ForRunners('session')
  @Operation("Append events to an attached session's log, or send them to a hosted session", SentEvents)
  async send(
    @Caller() actor: Actor,
    @Param('id') id: string,
    @Body({ schema: SendEvents }) request: SendEvents,
  ): Promise<SentEvents> {
    const session = request.imported ? undefined : await this.sessions.findOwnHosted(actor, id);
    return session ? this.hosted.send(actor, session, request.events) : this.attached.record(actor, id, request);
  }
}
