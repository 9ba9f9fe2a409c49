import { Body, Controller, Param, Post } from '@nestjs/common';
import { Caller, Requires, type Actor } from '#libs/auth';
import { Attachment, AttachSession, SendEvents, SentEvents } from '#libs/contract';
import { Operation } from '#libs/platform';
import { AttachService } from './attach.service.js';
import { RecordService } from './record.service.js';

@Controller('v1/sessions')
export class CaptureController {
  constructor(
    private readonly attachments: AttachService,
    private readonly recorder: RecordService,
  ) {}

  @Post('attach')
  @Requires('session.use')
  @Operation("Start or resume recording a harness's session, and brief it", Attachment)
  attach(@Caller() actor: Actor, @Body({ schema: AttachSession }) body: AttachSession): Promise<Attachment> {
    return this.attachments.attach(actor, body);
  }

  @Post(':id/events')
  @Requires('session.use')
  @Operation("Append events to a session's log", SentEvents)
  record(
    @Caller() actor: Actor,
    @Param('id') id: string,
    @Body({ schema: SendEvents }) body: SendEvents,
  ): Promise<SentEvents> {
    return this.recorder.record(actor, id, body.events);
  }
}
