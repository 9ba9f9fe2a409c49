import { Controller, Get } from '@nestjs/common';
import { z } from 'zod';
import { Database } from '../database/database.js';
import { VERSION } from '../package-root.js';
import { Operation, Public } from './decorators.js';

const Health = z.object({ status: z.literal('ok'), version: z.string() });
type Health = z.infer<typeof Health>;

@Controller()
export class HealthController {
  constructor(private readonly db: Database) {}

  @Get('healthz')
  @Public()
  @Operation('Whether the process is alive', Health)
  health(): Health {
    return { status: 'ok', version: VERSION };
  }

  @Get('readyz')
  @Public()
  @Operation('Whether the process can reach its database', Health)
  async ready(): Promise<Health> {
    await this.db.withoutTenant((tx) => tx.sql`SELECT`);
    return this.health();
  }
}
