import { Module } from '@nestjs/common';

/** The job runner, and every module that handles jobs. */
@Module({ imports: [] })
export class WorkerModule {}
