// The workspace's catalog of models.
import type { ApiClient } from '#libs/client';
import { route, type CatalogEntry, type ModelRef, type Page } from '#libs/contract';

export const nameOf = ({ provider, id }: ModelRef): string => `${provider}/${id}`;
export const isSame = (one: ModelRef, other?: ModelRef | null): boolean =>
  one.provider === other?.provider && one.id === other.id;

/** Those of the active revision, unless another is named. */
export async function listModels(api: ApiClient, workspace: string, revisionId?: string): Promise<ModelRef[]> {
  return (await api.get<Page<CatalogEntry>>(route`/v1/workspaces/${workspace}/models`, { revision_id: revisionId }))
    .data;
}

/** `provider/id`, or an id that only one provider has. An id may have slashes of its own. */
export function modelNamed(typed: string, models: ModelRef[]): ModelRef {
  const exact = models.filter((model) => nameOf(model) === typed);
  const [model, ...others] = exact.length > 0 ? exact : models.filter(({ id }) => id === typed);
  if (model && others.length === 0) return { provider: model.provider, id: model.id };
  const fault = model ? 'Several providers have' : 'The workspace has no';
  throw new Error(`${fault} model "${typed}". Choose from: ${models.map(nameOf).join(', ')}.`);
}
