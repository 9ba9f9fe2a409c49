import { Module } from '@nestjs/common';
import { HandoffsModule } from '#libs/handoffs';
import { LifecycleModule } from '#libs/lifecycle';
import { JobRunnerModule } from '#libs/platform';
import { RetentionModule } from '#libs/retention';
import { StepsModule } from '#libs/runtime';

/** The job runner, and every module that handles jobs. */
@Module({ imports: [JobRunnerModule, HandoffsModule, LifecycleModule, RetentionModule, StepsModule] })
export class WorkerModule {}
