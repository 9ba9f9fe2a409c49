// The tools of a hosted session, and the server's say in each call.
import { z } from 'zod';
import {
  listTools,
  LOOP_TOOLS,
  RUNNER_TOOLS,
  TOOLSET,
  type AgentTool,
  type ApprovalMode,
  type Policy,
  type ToolUseEvent,
} from '#libs/contract';
import type { OpenCall } from '#libs/sessions';

export interface Tool {
  name: string;
  description: string;
  inputSchema: object;
  by: OpenCall['by'];
  /** `none` for a tool that touches nothing outside the conversation. */
  effect: 'none' | 'reads' | 'writes';
  policy?: Policy['type'];
}

function schemaOf(input: z.ZodType): object {
  const { properties, required } = z.toJSONSchema(input, { io: 'input' });
  return { type: 'object', properties, required };
}

const OF_RUNNERS = Object.entries(RUNNER_TOOLS).map(([name, { description, effect, input }]): Tool => ({
  name,
  description,
  effect,
  inputSchema: schemaOf(input),
  by: 'runner',
}));

const OF_THE_LOOP = Object.entries(LOOP_TOOLS).map(([name, { description, input }]): Tool => ({
  name,
  description,
  effect: 'none',
  inputSchema: schemaOf(input),
  by: name === 'ask_user' ? 'person' : 'server',
}));

const OF_THE_TOOLBOX = listTools().map(({ name, description, inputSchema, annotations }): Tool => {
  // The server knows which session calls.
  const { session_id: _, ...properties } = inputSchema.properties;
  return {
    name,
    description,
    effect: annotations.readOnlyHint ? 'reads' : 'writes',
    inputSchema: { ...inputSchema, properties },
    by: 'server',
  };
});

export function toolsOf(chosen: AgentTool[]): Tool[] {
  return [...chosen.flatMap(expand), ...OF_THE_TOOLBOX, ...OF_THE_LOOP];
}

function expand(tool: AgentTool): Tool[] {
  if (tool.type !== TOOLSET) {
    const { name, description, input_schema: inputSchema, permission_policy: policy } = tool;
    return [{ name, description, inputSchema, by: 'client', effect: 'writes', policy: policy?.type }];
  }
  return OF_RUNNERS.flatMap((builtIn) => {
    const { enabled, permission_policy: policy } =
      tool.configs.find(({ name }) => name === builtIn.name) ?? tool.default_config;
    return enabled ? [{ ...builtIn, policy: policy.type }] : [];
  });
}

export function permissionFor({ effect, policy }: Tool, mode: ApprovalMode): ToolUseEvent['evaluated_permission'] {
  if (effect === 'none') return 'allow';
  if (mode === 'deny-all' || (mode === 'read-only' && effect === 'writes')) return 'deny';
  return mode === 'always-ask' || policy === 'always_ask' || (policy === 'auto' && effect === 'writes')
    ? 'ask'
    : 'allow';
}
