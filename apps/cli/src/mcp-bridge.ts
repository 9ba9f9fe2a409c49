import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import {
  CallToolRequestSchema,
  ListToolsRequestSchema,
  type CallToolRequest,
  type CallToolResult,
} from '@modelcontextprotocol/sdk/types.js';
import { findStale, mcpCaller, messageOf, VERSION } from '#libs/client';
import {
  ANCHORS_META,
  describeStaleness,
  listTools,
  MCP_CONTEXT_HEADER,
  TOOL_INSTRUCTIONS,
  type Anchor,
  type Location,
} from '#libs/contract';

/**
 * Serves the tools on standard input and output, and sends each call on with the folder and session that it came from.
 * It lists them itself: a harness asks only once, and would otherwise have none for the rest of a session that
 * started while the server was away.
 */
export async function serveStdio(): Promise<void> {
  const server = new Server(
    { name: 'carryover', version: VERSION },
    { capabilities: { tools: {} }, instructions: TOOL_INSTRUCTIONS },
  );
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: listTools() }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal }) =>
    forward(params, signal).catch((error: unknown) => ({
      isError: true,
      content: [{ type: 'text', text: messageOf(error) }],
    })),
  );
  await server.connect(new StdioServerTransport());
}

/** The sign-in is read for each call, so that `carryover login` takes effect in a session that is under way. */
async function forward(
  { name, arguments: input, _meta: meta }: CallToolRequest['params'],
  signal: AbortSignal,
): Promise<CallToolResult> {
  const { api, context, leftOut } = await mcpCaller(meta);
  const where = context && { [MCP_CONTEXT_HEADER]: Buffer.from(JSON.stringify(context)).toString('base64url') };
  const { result, error } = await api.post<{ result?: CallToolResult; error?: { message: string } }>(
    '/mcp',
    { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: input } },
    { signal, headers: { accept: 'application/json, text/event-stream', ...where } },
  );
  if (!result) throw new Error(error?.message ?? 'The server gave no result.');
  if (context) return withStaleMarks(result, context);
  if (!leftOut || !result.isError || input?.project) return result;
  const text = `\nCarryover does not tell the server about this folder: ${leftOut}. A tool that needs a project must be given one.`;
  return { ...result, content: [...result.content, { type: 'text', text }] };
}

/** The marks come first, since a memory's exact text runs to the end of the answer. */
async function withStaleMarks({ _meta: meta, ...result }: CallToolResult, location: Location): Promise<CallToolResult> {
  const stale = await findStale(location, (meta?.[ANCHORS_META] ?? []) as Anchor[]);
  if (stale.size === 0) return result;
  const lines = [...stale].map(([id, staleness]) => `- ${id}: ${describeStaleness(staleness)}\n`);
  return { ...result, content: [{ type: 'text', text: `In this checkout:\n${lines.join('')}` }, ...result.content] };
}
