import {
  DEFAULT_TOOLS,
  type Agent,
  type AgentChoice,
  type Metadata,
  type SessionAgent,
  type UpdateAgent,
} from '#libs/contract';
import type { Row } from '#libs/platform';

/** What one version says. */
export type Definition = Pick<SessionAgent, 'name' | 'description' | 'system' | 'model' | 'tools'> & {
  metadata: Metadata;
};

const FIXED = {
  type: 'agent',
  skills: [],
  mcp_servers: [],
  multiagent: null,
  execution_identity: { type: 'service_account' },
} satisfies Partial<SessionAgent>;

/** For a session that names none. Its model is whichever the session has. */
export const DEFAULT_AGENT: SessionAgent = {
  ...FIXED,
  id: 'agent_default',
  version: 1,
  name: 'Carryover',
  description: null,
  system: null,
  model: { id: '' },
  tools: DEFAULT_TOOLS,
};

type Changes = Pick<UpdateAgent, 'model' | 'system' | 'tools'>;

/** What is left out stays, and null clears. */
export function withChanges<Target extends Pick<SessionAgent, keyof Changes>>(
  target: Target,
  { model, system, tools }: Changes,
): Target {
  return {
    ...target,
    model: model ? { id: model.id, provider: model.provider, effort: model.effort ?? undefined } : target.model,
    system: system === undefined ? target.system : system || null,
    tools: tools === undefined ? target.tools : (tools ?? []),
  };
}

export function toAgentResource(agent: Row.Agent, version: Row.AgentVersion): Agent {
  return {
    id: agent.id,
    version: version.version,
    ...FIXED,
    ...(version.definition as Definition),
    workspace_id: agent.workspaceId,
    created_at: agent.createdAt.toISOString(),
    updated_at: version.createdAt.toISOString(),
    archived_at: agent.archivedAt?.toISOString() ?? null,
  };
}

export function snapshotOf(
  { id, version, name, description, system, model, tools }: Agent,
  choice: AgentChoice,
): SessionAgent {
  const snapshot = { ...FIXED, id, version, name, description, system, model, tools };
  return choice.type === 'agent' ? snapshot : withChanges(snapshot, choice);
}
