import { Controller, Get, Param } from '@nestjs/common';
import { Caller, Requires, type Actor } from '#libs/auth';
import { StaleMarks } from '#libs/contract';
import { Operation } from '#libs/platform';
import { StaleMarksService } from './stale-marks.service.js';

@Controller('v1/memory_stores/:store/stale_marks')
export class StaleMarksController {
  constructor(private readonly marks: StaleMarksService) {}

  @Get()
  @Requires('memory.read')
  @Operation('List the memories whose files have changed since, going by the handoffs that you may see', StaleMarks)
  async list(@Caller() actor: Actor, @Param('store') storeId: string): Promise<StaleMarks> {
    return { data: await this.marks.list(actor, storeId) };
  }
}
