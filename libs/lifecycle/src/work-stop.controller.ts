import { Body, Controller, Param, Post } from '@nestjs/common';
import { Caller, ForRunners, Requires, type Actor } from '#libs/auth';
import { StopWork, Work } from '#libs/contract';
import { Operation } from '#libs/platform';
import { toWorkResource } from '#libs/runners';
import { WorkEndings } from './work-endings.js';

@Controller('v1/environments/:environment/work/:work')
export class WorkStopController {
  constructor(private readonly endings: WorkEndings) {}

  @Post('stop')
  @Requires('session.use')
  @ForRunners('lease')
  @Operation('Ask a runner to stop, or say that it has', Work)
  async stop(
    @Caller() actor: Actor,
    @Param('environment') environment: string,
    @Param('work') work: string,
    @Body({ schema: StopWork }) body: StopWork,
  ): Promise<Work> {
    return toWorkResource(await this.endings.stop(actor, { environment, work }, body));
  }
}
