import { z } from 'zod';
import { createdAtFilters, Flag, label, list, Metadata, MetadataPatch, paging, text, unsupported } from './common.js';
import { LIMITS } from './limits.js';
import { RUNNER_TOOLS, LOOP_TOOLS } from './hosted-tools.js';
import { TOOLS } from './tools.js';

export const TOOLSET = 'agent_toolset_20260401';

const Policy = z.strictObject({
  type: z
    .enum(['always_allow', 'always_ask', 'auto'])
    .describe('`auto` allows a tool that only reads, and asks for any other.'),
});
export type Policy = z.infer<typeof Policy>;

const WEB_TOOLS = ['web_fetch', 'web_search'];

const ToolConfig = z
  .strictObject({
    name: z.enum([...Object.keys(RUNNER_TOOLS), ...WEB_TOOLS]),
    type: z.string().optional(),
    enabled: z.boolean().nullish(),
    permission_policy: Policy.nullish(),
  })
  .refine(({ name, enabled }) => !WEB_TOOLS.includes(name) || enabled === false, {
    error: 'Carryover does not support web_fetch or web_search',
  });

const Toolset = z
  .strictObject({
    type: z.literal(TOOLSET),
    configs: list(ToolConfig, 16).nullish(),
    default_config: z.strictObject({ enabled: z.boolean().nullish(), permission_policy: Policy.nullish() }).nullish(),
  })
  .transform(({ type, configs, default_config: given }) => {
    const usual = { enabled: given?.enabled ?? true, permission_policy: given?.permission_policy ?? ALWAYS_ALLOW };
    const each = (configs ?? []).map(({ name, enabled, permission_policy: policy }) => ({
      name,
      type: name,
      enabled: enabled ?? usual.enabled,
      permission_policy: policy ?? usual.permission_policy,
    }));
    return { type, configs: each, default_config: usual };
  });

const ALWAYS_ALLOW: Policy = { type: 'always_allow' };
const BUILT_IN = new Set(Object.keys({ ...RUNNER_TOOLS, ...LOOP_TOOLS, ...TOOLS }));

const CustomTool = z.strictObject({
  type: z.literal('custom'),
  name: z
    .string()
    .regex(/^[\w-]{1,64}$/, 'must be 1 to 64 letters, digits, hyphens and underscores')
    .refine((name) => !BUILT_IN.has(name), 'is the name of a built-in tool'),
  description: text(LIMITS.toolDescription),
  input_schema: z
    .looseObject({ type: z.literal('object').default('object') })
    .refine(
      (schema) => JSON.stringify(schema).length <= LIMITS.toolSchema,
      `is over the limit of ${LIMITS.toolSchema} characters`,
    )
    .refine(
      (schema) => !/(?<!\\)(?:\\\\)*\\u(?:0000|d[89a-f])/.test(JSON.stringify(schema)),
      'must not contain NUL or a lone surrogate',
    ),
  permission_policy: Policy.nullish(),
});

const AgentTool = z.discriminatedUnion('type', [Toolset, CustomTool], {
  error: `must be ${TOOLSET} or custom. Carryover does not support mcp_toolset`,
});
export type AgentTool = z.output<typeof AgentTool>;

const Tools = list(AgentTool, LIMITS.agentTools).refine((tools) => {
  const names = tools.map((tool) => ('name' in tool ? tool.name : tool.type));
  return new Set(names).size === names.length;
}, 'has a tool twice');

export const DEFAULT_TOOLS: AgentTool[] = [Toolset.parse({ type: TOOLSET })];

const Effort = z.enum(['low', 'medium', 'high', 'xhigh', 'max']);

const AgentModel = z.preprocess(
  (model) => (typeof model === 'string' ? { id: model } : model),
  z.strictObject({
    id: label(),
    provider: label().optional().describe('Needed only where two providers in the catalog have this id.'),
    effort: z.preprocess(
      (type) => (typeof type === 'string' ? { type } : type),
      z.strictObject({ type: Effort }).nullish(),
    ),
    speed: z.literal('standard', 'Carryover does not support fast mode').nullish(),
    inference_geo: unsupported('inference_geo'),
  }),
);

/** What a session may set for itself, in place of its agent's. */
export const agentOverrides = {
  model: AgentModel.optional(),
  system: text(LIMITS.agentSystem).nullish(),
  tools: Tools.nullish(),
  skills: unsupported('skills'),
  mcp_servers: unsupported('mcp_servers'),
};

const fields = {
  ...agentOverrides,
  description: text(LIMITS.description).nullish(),
  multiagent: unsupported('multiagent'),
  execution_identity: z
    .strictObject({ type: z.literal('service_account', 'Carryover does not support other identities') })
    .nullish(),
};

export const CreateAgent = z.strictObject({
  ...fields,
  name: label(),
  model: AgentModel,
  metadata: Metadata.nullish(),
});
export type CreateAgent = z.infer<typeof CreateAgent>;

export const UpdateAgent = z.strictObject({
  ...fields,
  name: label().optional(),
  metadata: MetadataPatch.nullish(),
  version: z.int32().positive().nullish().describe('The update is refused unless this is the latest.'),
});
export type UpdateAgent = z.infer<typeof UpdateAgent>;

/** One version of an agent, as a session keeps it. */
export const SessionAgent = z.object({
  id: z.string(),
  type: z.literal('agent'),
  version: z.int(),
  name: z.string(),
  description: z.string().nullable(),
  system: z.string().nullable(),
  model: z.object({ id: z.string(), provider: z.string().optional(), effort: z.object({ type: Effort }).nullish() }),
  tools: z.array(z.unknown()) as z.ZodType<AgentTool[]>,
  skills: z.array(z.never()),
  mcp_servers: z.array(z.never()),
  multiagent: z.null(),
  execution_identity: z.object({ type: z.literal('service_account') }),
});
export type SessionAgent = z.infer<typeof SessionAgent>;

export const Agent = SessionAgent.extend({
  metadata: z.record(z.string(), z.string()),
  workspace_id: z.string(),
  created_at: z.string(),
  updated_at: z.string(),
  archived_at: z.string().nullable(),
}).meta({ id: 'Agent' });
export type Agent = z.infer<typeof Agent>;

export const GetAgent = z.object({ version: z.coerce.number().pipe(z.int32().positive()).optional() });
export type GetAgent = z.infer<typeof GetAgent>;

export const ListAgents = z.object({ ...paging(), ...createdAtFilters, include_archived: Flag.default(false) });
export type ListAgents = z.infer<typeof ListAgents>;

export const ListAgentVersions = z.object(paging());
export type ListAgentVersions = z.infer<typeof ListAgentVersions>;
