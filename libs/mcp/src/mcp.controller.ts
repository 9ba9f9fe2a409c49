import { Controller, Delete, Get, Post, Req, Res } from '@nestjs/common';
import { ApiExcludeEndpoint } from '@nestjs/swagger';
import type { Request, Response } from 'express';
import { Caller, Requires, type Actor } from '#libs/auth';
import { MCP_CONTEXT_HEADER, McpContext } from '#libs/contract';
import { AppError, invalid, Operation } from '#libs/platform';
import { McpService } from './mcp.service.js';

@Controller('mcp')
export class McpController {
  constructor(private readonly mcp: McpService) {}

  @Post()
  @Requires('workspace.read')
  @Operation('The Model Context Protocol, over Streamable HTTP. Each tool asks for its own permission')
  serve(@Caller() actor: Actor, @Req() request: Request, @Res() response: Response): Promise<void> {
    // The protocol has dropped batches, and one that cancels its own request would never be answered.
    if (Array.isArray(request.body)) throw invalid([{ message: 'Send one JSON-RPC message in each request.' }]);
    return this.mcp.serve({ actor, context: contextOf(request) }, request, response);
  }

  /** The protocol's way to say that the server sends nothing unasked. */
  @Get()
  @Requires('workspace.read')
  @ApiExcludeEndpoint()
  listen(@Res() response: Response): never {
    return onlyPost(response);
  }

  /** And that it has no session to end. */
  @Delete()
  @Requires('workspace.read')
  @ApiExcludeEndpoint()
  end(@Res() response: Response): never {
    return onlyPost(response);
  }
}

function onlyPost(response: Response): never {
  response.set('allow', 'POST');
  throw new AppError('method_not_allowed');
}

function contextOf(request: Request): McpContext | undefined {
  const header = request.get(MCP_CONTEXT_HEADER);
  if (!header) return undefined;
  try {
    return McpContext.parse(JSON.parse(Buffer.from(header, 'base64url').toString()));
  } catch {
    throw invalid([{ path: [MCP_CONTEXT_HEADER], message: 'is not a folder and session as base64url JSON' }]);
  }
}
