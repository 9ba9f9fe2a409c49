import type { ApiClient } from '#libs/client';
import {
  route,
  type Agent,
  type ApprovalMode,
  type Me,
  type ModelRef,
  type Session,
  type Thinking,
} from '#libs/contract';
import { NotFoundError } from '../failures.js';
import { take } from '../take.js';
import { listModels, modelNamed } from './models.js';
import { explainNoModel } from './no-model.js';
import { placeIn } from './place.js';

/** The flags that `chat` and `run` share. */
export interface StartOptions {
  cwd?: string;
  model?: string;
  thinking?: Thinking;
  approval?: ApprovalMode;
  agent?: string;
}

async function agentIdOf(api: ApiClient, typed: string): Promise<string> {
  const agents = await take(api.list<Agent>('/v1/agents', { limit: 100 }));
  const [agent, ...others] = agents.filter(({ id, name }) => id === typed || name === typed);
  if (!agent) throw new NotFoundError(`The workspace has no agent with the name or id "${typed}".`);
  if (others.length === 0) return agent.id;
  throw new Error(`Several agents are named "${typed}": ${[agent, ...others].map(({ id }) => id).join(', ')}.`);
}

/** Nothing if the workspace has no model at all, which the server then says, and we say how to fix. */
async function activeModelNamed(api: ApiClient, typed: string): Promise<ModelRef | undefined> {
  const { workspace_id: workspace } = await api.get<Me>('/v1/me');
  const models = await listModels(api, workspace ?? 'default');
  return models.length > 0 ? modelNamed(typed, models) : undefined;
}

export async function createSession(api: ApiClient, folder: string, options: StartOptions): Promise<Session> {
  const model = options.model === undefined ? undefined : await activeModelNamed(api, options.model);
  const request = {
    ...(await placeIn(folder)),
    model,
    thinking: options.thinking,
    approval_mode: options.approval,
    agent: options.agent === undefined ? undefined : await agentIdOf(api, options.agent),
  };
  return api.post<Session>('/v1/sessions', request).catch((error: unknown) => explainNoModel(error, api, model));
}

/** For a session that is about to be resumed: the changes that the flags ask for. */
export async function changesFor(api: ApiClient, options: StartOptions): Promise<object> {
  const model = options.model === undefined ? undefined : await activeModelNamed(api, options.model);
  return { model, thinking: options.thinking, approval_mode: options.approval };
}

export const sessionPath = ({ id }: Pick<Session, 'id'>): string => route`/v1/sessions/${id}`;
