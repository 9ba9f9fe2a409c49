import { NestFactory } from '@nestjs/core';
import { PlatformModule, surroundingsOf, type Config, type Surroundings } from '#libs/platform';
import { WorkerModule } from './worker.module.js';

export interface RunningWorker {
  /** Finishes the jobs under way, then disconnects. */
  close(): Promise<void>;
}

export async function startWorker(config: Config, overrides?: Partial<Surroundings>): Promise<RunningWorker> {
  const surroundings = surroundingsOf(config, overrides);
  const app = await NestFactory.createApplicationContext(
    { module: WorkerModule, imports: [PlatformModule.forRoot(surroundings)] },
    { logger: surroundings.log.forNest(), abortOnError: false },
  );
  return { close: () => app.close() };
}
