// The events that record a tool call and its result.
import type { ToolUseEvent } from '#libs/contract';
import type { OpenCall } from '#libs/sessions';

export const CALL_TYPES: Record<OpenCall['by'], ToolUseEvent['type']> = {
  runner: 'agent.tool_use',
  server: 'agent.mcp_tool_use',
  client: 'agent.custom_tool_use',
  person: 'agent.custom_tool_use',
};

/** By the result's type: whose call it answers, and the field in which a runner looks for that call's id. */
export const RESULTS: Record<string, { by: OpenCall['by']; field: string }> = {
  'agent.tool_result': { by: 'runner', field: 'tool_use_id' },
  'user.tool_result': { by: 'runner', field: 'tool_use_id' },
  'agent.mcp_tool_result': { by: 'server', field: 'mcp_tool_use_id' },
  'user.custom_tool_result': { by: 'client', field: 'custom_tool_use_id' },
};

export const RESULT_TYPES = Object.keys(RESULTS);
