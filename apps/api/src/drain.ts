import type { Server } from 'node:http';
import type { Socket } from 'node:net';
import type { NestExpressApplication } from '@nestjs/platform-express';
import type { NextFunction, Request, Response } from 'express';
import { Readiness } from '#libs/platform';

const GRACE_MS = 10_000;
/** A connection that has been silent for less may have its request on the way. */
const SILENT_MS = 1000;

/** Stops a server without dropping a request. Make it before the server listens. */
export class Drain {
  private readonly server: Server;
  private readonly readiness: Readiness;
  private readonly openedAt = new Map<Socket, number>();

  constructor(private readonly app: NestExpressApplication) {
    this.server = app.getHttpServer();
    this.readiness = app.get(Readiness);
    this.server.on('connection', (socket) => {
      this.openedAt.set(socket, performance.now());
      socket.once('close', () => this.openedAt.delete(socket));
    });
    app.use((_: Request, response: Response, next: NextFunction) => {
      // So that no caller has a connection left to send into just as we close it.
      if (this.readiness.isWithdrawn) response.set('connection', 'close');
      next();
    });
  }

  withdraw(): void {
    this.readiness.withdraw();
  }

  async close(): Promise<void> {
    this.withdraw();
    // Before the streams are ended, or their readers could come straight back.
    this.server.close();
    // That drops only the connections that are idle at the moment.
    const dropping = setInterval(() => this.dropIdle(), 50);
    const dropAll = setTimeout(() => this.server.closeAllConnections(), GRACE_MS);
    try {
      await this.app.close();
    } finally {
      clearInterval(dropping);
      clearTimeout(dropAll);
    }
  }

  /** To Node, a connection that a browser or proxy has opened in advance is not idle. */
  private dropIdle(): void {
    this.server.closeIdleConnections();
    for (const [socket, openedAt] of this.openedAt) {
      if (socket.bytesRead === 0 && performance.now() - openedAt > SILENT_MS) socket.destroy();
    }
  }
}
