import type { Descriptor, Model, Session } from '#libs/contract';
import { AppError, invalid } from '#libs/platform';
import type { Resolver } from './secrets/secrets.js';

/** An agent may name a model by its id alone. */
export interface WantedModel {
  id: string;
  provider?: string;
}

export interface ChosenModel {
  model: Model;
  warnings: Session['warnings'];
}

const nameOf = ({ provider, id }: WantedModel): string => (provider ? `${provider}/${id}` : id);

export function chooseModel(
  { models = [], default_model: usual }: Descriptor,
  wanted: WantedModel | null,
): ChosenModel {
  const find = (ref: WantedModel | null | undefined): Model[] =>
    models.filter(({ provider, id }) => id === ref?.id && provider === (ref.provider ?? provider));
  const [named, ...others] = find(wanted);
  if (named && others.length > 0) {
    const message = `several providers have ${named.id}. Name one of ${find(wanted).map(nameOf).join(', ')}`;
    throw invalid([{ path: ['model'], message }]);
  }
  if (named) return { model: named, warnings: [] };

  const [model] = find(usual);
  const missing = wanted && `${nameOf(wanted)} is not in the workspace's catalog`;
  if (!model) throw new AppError('no_default_model', missing ? { message: `${missing}, which has no default.` } : {});
  return {
    model,
    warnings: missing ? [{ code: 'model_fallback', message: `${missing}, so ${nameOf(model)} is used.` }] : [],
  };
}

/** Null for a model that needs none. It makes no network call. */
export async function keyOfModel(model: Model, resolve: Resolver): Promise<string | null> {
  if (model.api_key === 'none') return null;
  const key = model.api_key && (await resolve(model.api_key));
  const value = key && 'value' in key ? key.value.trim() : '';
  // Anything else could not stand in a header, and the error that said so would repeat it.
  if (/^[ -~]+$/.test(value)) return value;
  const advice = value
    ? 'Its key has a line break, or another character that a header cannot hold.'
    : 'An admin can give it one, or set its api_key to none.';
  throw new AppError('model_credential_missing', {
    message: `The model ${nameOf(model)} has no usable key. ${advice}`,
    details: { provider: model.provider, model: model.id },
  });
}
