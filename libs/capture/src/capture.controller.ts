import { Body, Controller, Post } from '@nestjs/common';
import { Caller, Requires, type Actor } from '#libs/auth';
import { Attachment, AttachSession, BriefingPreview, PreviewBriefing } from '#libs/contract';
import { Operation } from '#libs/platform';
import { AttachService } from './attach.service.js';

@Controller('v1')
export class CaptureController {
  constructor(private readonly attachments: AttachService) {}

  @Post('sessions/attach')
  @Requires('session.use')
  @Operation("Start or resume recording a harness's session, and brief it", Attachment)
  attach(@Caller() actor: Actor, @Body({ schema: AttachSession }) body: AttachSession): Promise<Attachment> {
    return this.attachments.attach(actor, body);
  }

  @Post('briefings/preview')
  @Requires('session.use')
  @Operation('Show what a session that started at a place would be told. It claims and stores nothing', BriefingPreview)
  preview(@Caller() actor: Actor, @Body({ schema: PreviewBriefing }) body: PreviewBriefing): Promise<BriefingPreview> {
    return this.attachments.preview(actor, body);
  }
}
