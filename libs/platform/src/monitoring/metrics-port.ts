import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { ERRORS } from '#libs/contract';
import { Config } from '../config.js';
import { AppError, notFound } from '../errors.js';
import { Readiness } from '../http/readiness.js';
import { Log } from '../log.js';
import { VERSION } from '../package-root.js';
import { Metrics, METRICS_TYPE } from './metrics.js';
import { demandMetricsToken } from './scrape-access.js';

const HEALTHY = { type: 'application/json', body: JSON.stringify({ status: 'ok', version: VERSION }) };

/** A port with metrics and health alone: all that a worker listens on, and one that a proxy does not publish. */
@Injectable()
export class MetricsPort implements OnModuleInit, OnApplicationShutdown {
  private readonly server = createServer((request, response) => void this.serve(request, response));

  constructor(
    private readonly metrics: Metrics,
    private readonly readiness: Readiness,
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  async onModuleInit(): Promise<void> {
    const { metricsPort, host } = this.config;
    if (metricsPort === undefined) return;
    await once(this.server.listen(metricsPort, host).unref(), 'listening').catch(({ code }: NodeJS.ErrnoException) => {
      throw new Error(`CARRYOVER_METRICS_PORT: cannot listen on ${host}:${metricsPort} (${code}).`);
    });
    this.log.info('serving metrics', { port: (this.server.address() as AddressInfo).port });
  }

  onApplicationShutdown(): void {
    this.server.close().closeAllConnections();
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      const { type, body } = await this.answer(request);
      response.writeHead(200, { 'content-type': type }).end(body);
    } catch (error) {
      const { code, message } = AppError.from(error);
      if (code === 'internal') this.log.error('request failed', { error });
      response.writeHead(ERRORS[code].status, { 'content-type': 'text/plain; charset=utf-8' }).end(`${message}\n`);
    }
  }

  private async answer(request: IncomingMessage): Promise<{ type: string; body: string }> {
    switch (request.url?.split('?')[0]) {
      case '/metrics':
        demandMetricsToken(request, this.config);
        return { type: METRICS_TYPE, body: await this.metrics.scrape() };
      case '/readyz':
        if (this.readiness.isWithdrawn) throw new AppError('dependency_unavailable', { message: 'Stopping.' });
        await this.readiness.demandDatabase();
        return HEALTHY;
      case '/healthz':
        return HEALTHY;
      default:
        throw notFound('Route');
    }
  }
}
