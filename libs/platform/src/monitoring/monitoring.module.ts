import { Module } from '@nestjs/common';
import { Readiness } from '../http/readiness.js';
import { Activity } from './activity.js';
import { MetricsPort } from './metrics-port.js';
import { Metrics } from './metrics.js';

/** For the processes that stay. An operator's command has the same variables, and must not take their port. */
@Module({ providers: [Activity, Metrics, MetricsPort, Readiness], exports: [Activity, Metrics, Readiness] })
export class MonitoringModule {}
