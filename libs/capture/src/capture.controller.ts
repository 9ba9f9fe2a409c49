import { Body, Controller, Post } from '@nestjs/common';
import { Caller, Requires, type Actor } from '#libs/auth';
import { Attachment, AttachSession } from '#libs/contract';
import { Operation } from '#libs/platform';
import { AttachService } from './attach.service.js';

@Controller('v1/sessions')
export class CaptureController {
  constructor(private readonly attachments: AttachService) {}

  @Post('attach')
  @Requires('session.use')
  @Operation("Start or resume recording a harness's session, and brief it", Attachment)
  attach(@Caller() actor: Actor, @Body({ schema: AttachSession }) body: AttachSession): Promise<Attachment> {
    return this.attachments.attach(actor, body);
  }
}
