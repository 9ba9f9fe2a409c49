import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { CallToolRequestSchema, ListToolsRequestSchema, type CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { Injectable } from '@nestjs/common';
import type { Request, Response } from 'express';
import { ANCHORS_META, ERRORS, listTools, TOOL_INSTRUCTIONS } from '#libs/contract';
import { AppError, Log, requestIdOf, VERSION } from '#libs/platform';
import { Toolbox, type ToolCall } from '#libs/tools';

/** Streamable HTTP with no session: each request stands alone, so any process can answer it. */
@Injectable()
export class McpService {
  private readonly tools = listTools();
  // Left to itself, each request's server would build one of these, at several milliseconds apiece.
  private readonly jsonSchemaValidator = new AjvJsonSchemaValidator();

  constructor(
    private readonly toolbox: Toolbox,
    private readonly log: Log,
  ) {}

  async serve(call: ToolCall, request: Request, response: Response): Promise<void> {
    const server = new Server(
      { name: 'carryover', version: VERSION },
      { capabilities: { tools: {} }, instructions: TOOL_INSTRUCTIONS, jsonSchemaValidator: this.jsonSchemaValidator },
    );
    server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: this.tools }));
    server.setRequestHandler(CallToolRequestSchema, ({ params }) =>
      this.toolbox.run(call, params.name, params.arguments).then(
        ({ blocks, anchors }) => ({
          content: blocks.map((text) => ({ type: 'text', text })),
          ...(anchors.length > 0 && { _meta: { [ANCHORS_META]: anchors } }),
        }),
        (error: unknown) => this.failure(AppError.from(error), requestIdOf(response)),
      ),
    );
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined, enableJsonResponse: true });
    try {
      await server.connect(transport);
      await transport.handleRequest(request, response, request.body);
    } finally {
      await server.close();
    }
  }

  /** A result and not a protocol error, so that the model reads it and can put its call right. */
  private failure(error: AppError, requestId: string): CallToolResult {
    const ours = ERRORS[error.code].status >= 500;
    if (ours) this.log.error('tool call failed', { error });
    const text = `${error.message} [${error.code}${ours ? `, request ${requestId}` : ''}]`;
    return { isError: true, content: [{ type: 'text', text }] };
  }
}
