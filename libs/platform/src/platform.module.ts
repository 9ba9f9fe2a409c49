import { Module, type DynamicModule } from '@nestjs/common';
import { Clock } from './clock.js';
import { Config } from './config.js';
import { Database } from './database/database.js';
import { Notifier } from './database/notifier.js';
import { Egress } from './egress/egress.js';
import { Site } from './http/site.js';
import { Outbox } from './jobs/outbox.js';
import { Log } from './log.js';
import { Maintenance } from './maintenance.js';
import { Tracing } from './monitoring/tracing.js';
import { RateLimiter } from './rate-limiter.js';
import { SecretBox } from './secret-box.js';

/** What a process is handed from outside. */
export interface Surroundings {
  config: Config;
  log: Log;
  clock: Clock;
}

export function surroundingsOf(config: Config, { log, clock }: Partial<Surroundings> = {}): Surroundings {
  return { config, log: log ?? new Log(config.logLevel), clock: clock ?? new Clock() };
}

@Module({})
export class PlatformModule {
  static forRoot({ config, log, clock }: Surroundings): DynamicModule {
    const providers = [
      { provide: Config, useValue: config },
      { provide: Log, useValue: log },
      { provide: Clock, useValue: clock },
      Database,
      Egress,
      Maintenance,
      Notifier,
      Outbox,
      RateLimiter,
      SecretBox,
      Site,
      Tracing,
    ];
    return { module: PlatformModule, global: true, providers, exports: providers };
  }
}
