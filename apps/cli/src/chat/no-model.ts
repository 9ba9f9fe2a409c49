// What to do about a workspace that has no model that works.
import { ApiError, type ApiClient } from '#libs/client';
import {
  route,
  workspaceWord,
  type Descriptor,
  type Me,
  type Model,
  type ModelRef,
  type Revision,
} from '#libs/contract';
import { quote } from '#libs/harnesses';
import { isSame, listModels } from './models.js';

const SUGGESTED = { provider: 'anthropic', id: 'claude-sonnet-4-6' };

/** Nothing for a member, since only an admin may read a descriptor. */
async function findDescriptor(api: ApiClient, workspace: string): Promise<Partial<Descriptor> | undefined> {
  try {
    return (await api.get<Revision>(route`/v1/workspaces/${workspace}/revisions/active`)).descriptor;
  } catch (error) {
    if (error instanceof ApiError && error.status === 403) return undefined;
    throw error;
  }
}

const fieldsOf = ({ provider, id }: ModelRef): string =>
  `provider: ${JSON.stringify(provider)}, id: ${JSON.stringify(id)}`;

/** Adds lines to the active descriptor, and keeps all that it has. */
function amend(flag: string, lines: string[]): string[] {
  return [
    `{ carryover workspace init -${flag}`,
    ...lines.map((line) => `  echo ${quote(line)}`),
    `} | carryover workspace apply -${flag}`,
  ];
}

function commandsForDefault(flag: string, first: ModelRef | undefined): string[] {
  const setDefault = `default_model: { ${fieldsOf(first ?? SUGGESTED)} }`;
  if (first) return amend(flag, [setDefault]);
  const models = `models: [{ ${fieldsOf(SUGGESTED)}, protocol: anthropic, api_key: { secret: anthropic } }]`;
  // As one command, or the secret's prompt would take the next pasted line for the key.
  return [`carryover secret set anthropic${flag} &&`, ...amend(flag, [models, setDefault])];
}

function commandsForKey(flag: string, model: Model | undefined): string[] {
  const key = model?.api_key;
  if (typeof key === 'object' && 'secret' in key) return [`carryover secret set ${key.secret}${flag}`];
  return [
    `carryover secret set model-key${flag}`,
    `carryover workspace init${flag}    # then give the model api_key: { secret: model-key } in carryover.yaml`,
    `carryover workspace apply${flag}`,
  ];
}

/** Throws `error` again, with the commands that fix it if it is for want of a model. */
export async function explainNoModel(error: unknown, api: ApiClient, chosen?: ModelRef): Promise<never> {
  if (!(error instanceof ApiError && ['no_default_model', 'model_credential_missing'].includes(error.code ?? '')))
    throw error;
  const me = await api.get<Me>('/v1/me');
  const id = me.workspace_id ?? 'default';
  const workspace = me.workspaces.find((each) => each.id === id) ?? { id, name: id };
  const [descriptor, [first]] = await Promise.all([findDescriptor(api, id), listModels(api, id)]);
  const flag = api.signIn.workspace ? ` --workspace ${workspaceWord(workspace)}` : '';
  const model = descriptor?.models?.find((each) => isSame(each, chosen ?? descriptor.default_model));
  const [cause, commands] =
    error.code === 'no_default_model'
      ? [`The workspace ${workspace.name} has no default model.`, commandsForDefault(flag, first)]
      : [error.message, commandsForKey(flag, model)];
  const message = [
    `${cause} To fix that, ${descriptor ? 'run' : 'ask an admin to run'}:`,
    commands.map((line) => `  ${line}`).join('\n'),
    'For other providers, or a local model such as one of Ollama, see docs/hosted.md.',
  ];
  throw new ApiError(error.status, error.code, message.join('\n\n'));
}
