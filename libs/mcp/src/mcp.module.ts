import { Module } from '@nestjs/common';
import { ToolsModule } from '#libs/tools';
import { McpController } from './mcp.controller.js';
import { McpService } from './mcp.service.js';

@Module({ imports: [ToolsModule], controllers: [McpController], providers: [McpService] })
export class McpModule {}
