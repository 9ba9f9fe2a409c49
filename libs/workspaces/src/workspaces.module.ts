import { Module } from '@nestjs/common';
import { Projects } from './projects.js';
import { Workspaces } from './workspaces.js';

@Module({ providers: [Projects, Workspaces], exports: [Projects, Workspaces] })
export class WorkspacesModule {}
