import { Controller, Get, Res } from '@nestjs/common';
import type { Response } from 'express';
import { z } from 'zod';
import { VERSION } from '../package-root.js';
import { Operation, Public } from './decorators.js';
import { Readiness } from './readiness.js';

const Health = z.object({ status: z.literal('ok'), version: z.string() });
type Health = z.infer<typeof Health>;

@Controller()
export class HealthController {
  constructor(private readonly readiness: Readiness) {}

  @Get('healthz')
  @Public()
  @Operation('Whether the process is alive', Health)
  health(): Health {
    return { status: 'ok', version: VERSION };
  }

  @Get('readyz')
  @Public()
  @Operation('Whether the process can reach its database, and is not stopping', Health)
  async ready(@Res({ passthrough: true }) response: Response): Promise<Health | { status: 'stopping' }> {
    if (this.readiness.isWithdrawn) {
      // Not thrown, which would log an error at each check of an ordinary stop.
      response.status(503);
      return { status: 'stopping' };
    }
    await this.readiness.demandDatabase();
    return this.health();
  }
}
