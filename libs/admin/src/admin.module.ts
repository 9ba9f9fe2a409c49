import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { AuthModule, OperatorKeys } from '#libs/auth';
import { MemoryModule } from '#libs/memory';
import { Maintenance, PlatformModule, surroundingsOf, type Config, type Surroundings } from '#libs/platform';
import { WorkspacesModule } from '#libs/workspaces';
import { AdminService } from './admin.service.js';
import { DueJobs } from './due-jobs.js';
import { KeyRotation } from './key-rotation.js';

@Module({ imports: [AuthModule, MemoryModule, WorkspacesModule], providers: [AdminService, DueJobs, KeyRotation] })
class AdminModule {}

export type Admin = AdminService & {
  maintenance: Maintenance;
  jobs: DueJobs;
  operatorKeys: OperatorKeys;
  keyRotation: KeyRotation;
  close(): Promise<void>;
};

/** Connects to a migrated database, with no server. */
export async function openAdmin(config: Config, overrides?: Partial<Surroundings>): Promise<Admin> {
  const surroundings = surroundingsOf(config, overrides);
  const app = await NestFactory.createApplicationContext(
    { module: AdminModule, imports: [PlatformModule.forRoot(surroundings)] },
    { logger: surroundings.log.forNest(), abortOnError: false },
  );
  return Object.assign(app.get(AdminService), {
    maintenance: app.get(Maintenance),
    jobs: app.get(DueJobs),
    operatorKeys: app.get(OperatorKeys),
    keyRotation: app.get(KeyRotation),
    close: () => app.close(),
  });
}
