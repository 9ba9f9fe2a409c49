import type { Server } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { NestFactory } from '@nestjs/core';
import type { NestExpressApplication } from '@nestjs/platform-express';
import { demandGuardedRoutes } from '#libs/auth';
import { PlatformModule, requestContext, surroundingsOf, type Config, type Surroundings } from '#libs/platform';
import { WorkerModule } from '../../worker/src/worker.module.js';
import { ApiModule } from './api.module.js';
import { serveOpenApi } from './openapi.js';

const SHUTDOWN_GRACE_MS = 10_000;
// Longer than the usual 60 s of a proxy, which would otherwise send requests into connections that we are closing.
const KEEP_ALIVE_MS = 65_000;

export interface ApiOptions extends Partial<Surroundings> {
  /** Also run background jobs in this process. */
  worker: boolean;
}

export interface RunningApi {
  /** Where this machine reaches the server. */
  url: string;
  /** Takes no more connections, ends streams, finishes the requests and jobs under way, then disconnects. */
  close(): Promise<void>;
}

export async function startApi(config: Config, options: ApiOptions): Promise<RunningApi> {
  demandGuardedRoutes(ApiModule);
  const surroundings = surroundingsOf(config, options);
  const app = await NestFactory.create<NestExpressApplication>(
    { module: ApiModule, imports: [PlatformModule.forRoot(surroundings), ...(options.worker ? [WorkerModule] : [])] },
    { logger: surroundings.log.forNest(), abortOnError: false, bodyParser: false },
  );
  app.disable('x-powered-by').disable('etag').use(requestContext(surroundings.log));
  app.set('trust proxy', config.trustedProxies);
  serveOpenApi(app);

  const server = app.getHttpServer();
  server.keepAliveTimeout = KEEP_ALIVE_MS;
  const dropIdle = watchConnections(server);
  try {
    await app.listen(config.port, config.host);
  } catch (error) {
    await app.close();
    throw error;
  }
  return { url: localUrl(server), close: () => drain(app, dropIdle) };
}

function localUrl(server: Server): string {
  const { address, family, port } = server.address() as AddressInfo;
  if (address === '0.0.0.0' || address === '::') return `http://127.0.0.1:${port}`;
  return `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`;
}

/** Gives the function that drops the idle ones. To Node, one that a browser or proxy has opened in advance is not idle. */
function watchConnections(server: Server): () => void {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  return () => {
    server.closeIdleConnections();
    for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
  };
}

async function drain(app: NestExpressApplication, dropIdle: () => void): Promise<void> {
  const server = app.getHttpServer();
  // Closing a server drops only the connections that are idle at that moment.
  const dropping = setInterval(dropIdle, 50);
  const dropAll = setTimeout(() => server.closeAllConnections(), SHUTDOWN_GRACE_MS);
  try {
    await app.close();
  } finally {
    clearInterval(dropping);
    clearTimeout(dropAll);
  }
}
