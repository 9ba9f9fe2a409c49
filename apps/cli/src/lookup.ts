import { ApiError, type ApiClient } from '#libs/client';
import type { Query } from '#libs/contract';
import { NotFoundError } from './failures.js';
import { take } from './take.js';

const CHOICES_SHOWN = 10;

/** The one item of a list whose id starts so. Several matches are listed, never guessed. */
export async function getByPrefix<Item extends { id: string; title: string | null }>(
  api: ApiClient,
  kind: 'session' | 'handoff',
  prefix: string,
  { query = {}, typedAs = kind }: { query?: Query; typedAs?: string } = {},
): Promise<Item> {
  if (prefix.trim() === '') throw new Error(`Name the ${kind} by its id, or the start of it.`);
  const matches = await take(api.list<Item>(`/v1/${kind}s`, { ...query, id_prefix: prefix }), CHOICES_SHOWN).catch(
    (error: unknown) => {
      // A command may take two ids, so only the caller knows which one the server objects to.
      if (!(error instanceof ApiError)) throw error;
      throw new ApiError(error.status, error.code, error.message.replaceAll('id_prefix:', `${typedAs}:`), error.body);
    },
  );
  const [match] = matches;
  const whose = query.scope === 'owned' ? 'of yours' : 'that you may see';
  if (!match) throw new NotFoundError(`No ${kind} ${whose} has an id starting with "${prefix}".`);
  if (matches.length === 1) return match;
  const choices = matches.map(({ id, title }) => `\n  ${id}  ${title ?? ''}`).join('');
  throw new Error(`Several ${kind}s have an id starting with "${prefix}":${choices}`);
}
