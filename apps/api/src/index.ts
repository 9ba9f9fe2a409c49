import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { NestFactory } from '@nestjs/core';
import type { NestExpressApplication } from '@nestjs/platform-express';
import { demandGuardedRoutes } from '#libs/auth';
import {
  HttpAdapter,
  PlatformModule,
  requestContext,
  surroundingsOf,
  type Config,
  type Surroundings,
} from '#libs/platform';
import { WorkerModule } from '../../worker/src/worker.module.js';
import { ApiModule } from './api.module.js';
import { Drain } from './drain.js';
import { serveOpenApi } from './openapi.js';

// Longer than the usual 60 s of a proxy, which would otherwise send requests into connections that we are closing.
const KEEP_ALIVE_MS = 65_000;

export interface ApiOptions extends Partial<Surroundings> {
  /** Also run background jobs in this process. */
  worker: boolean;
}

export interface RunningApi {
  /** Where this machine reaches the server. */
  url: string;
  /** Fails the readiness check from now on, and goes on serving. */
  withdraw(): void;
  /** Takes no more connections, ends streams, finishes the requests and jobs under way, then disconnects. */
  close(): Promise<void>;
}

export async function startApi(config: Config, options: ApiOptions): Promise<RunningApi> {
  demandGuardedRoutes(ApiModule);
  const surroundings = surroundingsOf(config, options);
  const app = await NestFactory.create<NestExpressApplication>(
    { module: ApiModule, imports: [PlatformModule.forRoot(surroundings), ...(options.worker ? [WorkerModule] : [])] },
    new HttpAdapter(),
    { logger: surroundings.log.forNest(), abortOnError: false, bodyParser: false },
  );
  app.disable('x-powered-by').disable('etag').use(requestContext(app));
  app.set('trust proxy', config.trustedProxies);
  const drain = new Drain(app);
  serveOpenApi(app);

  const server = app.getHttpServer();
  server.keepAliveTimeout = KEEP_ALIVE_MS;
  try {
    await app.listen(config.port, config.host);
  } catch (error) {
    await app.close();
    throw error;
  }
  return { url: localUrl(server), withdraw: () => drain.withdraw(), close: () => drain.close() };
}

function localUrl(server: Server): string {
  const { address, family, port } = server.address() as AddressInfo;
  if (address === '0.0.0.0' || address === '::') return `http://127.0.0.1:${port}`;
  return `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`;
}
