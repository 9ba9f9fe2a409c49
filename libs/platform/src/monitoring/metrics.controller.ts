import { Controller, Get, Req, Res } from '@nestjs/common';
import { ApiProduces } from '@nestjs/swagger';
import type { Request, Response } from 'express';
import { Config } from '../config.js';
import { Operation, Public } from '../http/decorators.js';
import { Metrics, METRICS_TYPE } from './metrics.js';
import { demandScraper } from './scrape-access.js';

@Controller()
export class MetricsController {
  constructor(
    private readonly metrics: Metrics,
    private readonly config: Config,
  ) {}

  @Get('metrics')
  @Public()
  @ApiProduces('text/plain')
  @Operation("Metrics in Prometheus's format, for the server's own machine or the metrics token")
  async scrape(@Req() request: Request, @Res() response: Response): Promise<void> {
    demandScraper(request, this.config);
    const text = await this.metrics.scrape();
    response.setHeader('content-type', METRICS_TYPE).end(text);
  }
}
