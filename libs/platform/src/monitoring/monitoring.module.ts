import { Module } from '@nestjs/common';
import { Activity } from './activity.js';
import { MetricsPort } from './metrics-port.js';
import { Metrics } from './metrics.js';

/** For the processes that stay. An operator's command has the same variables, and must not take their port. */
@Module({ providers: [Activity, Metrics, MetricsPort], exports: [Activity, Metrics] })
export class MonitoringModule {}
