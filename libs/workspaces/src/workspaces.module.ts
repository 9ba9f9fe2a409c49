import { Module } from '@nestjs/common';
import { AuthModule } from '#libs/auth';
import { Projects } from './projects.js';
import { Workspaces } from './workspaces.js';

@Module({ imports: [AuthModule], providers: [Projects, Workspaces], exports: [Projects, Workspaces] })
export class WorkspacesModule {}
