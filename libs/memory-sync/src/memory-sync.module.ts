import { Module } from '@nestjs/common';
import { AuthModule } from '#libs/auth';
import { MemoryModule } from '#libs/memory';
import { WorkspacesModule } from '#libs/workspaces';
import { GitSync } from './git/git-sync.js';
import { Transports } from './git/transport.js';
import { LinkJob } from './link.job.js';
import { LinksController } from './links.controller.js';
import { Links } from './links.js';
import { LinksService } from './links.service.js';
import { WebSync } from './web/web-sync.js';
import { WorkspaceLinksController } from './workspace-links.controller.js';

@Module({
  imports: [AuthModule, MemoryModule, WorkspacesModule],
  controllers: [LinksController, WorkspaceLinksController],
  providers: [GitSync, LinkJob, Links, LinksService, Transports, WebSync],
  exports: [Links],
})
export class MemorySyncModule {}
