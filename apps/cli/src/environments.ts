import type { ApiClient } from '#libs/client';
import type { Environment } from '#libs/contract';
import { NotFoundError } from './failures.js';
import { take } from './take.js';

export const listEnvironments = (api: ApiClient, archived = true): Promise<Environment[]> =>
  take(api.list<Environment>('/v1/environments', { include_archived: archived, limit: 100 }));

/** Only a name is looked up. */
export async function environmentIdOf(api: ApiClient, idOrName: string): Promise<string> {
  if (/^(default|env_[\da-z]+)$/i.test(idOrName)) return idOrName;
  const ids = (await listEnvironments(api)).filter(({ name }) => name === idOrName).map(({ id }) => id);
  if (!ids[0]) throw new NotFoundError(`No environment is named "${idOrName}". See \`carryover environment list\`.`);
  if (ids.length > 1) throw new Error(`Several environments are named "${idOrName}". Give one of: ${ids.join(', ')}.`);
  return ids[0];
}
