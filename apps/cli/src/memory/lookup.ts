// Conflicts and links are reached through their store, which an id does not name.
import type { ApiClient } from '#libs/client';
import { route } from '#libs/contract';
import { NotFoundError } from '../failures.js';
import { allStores } from '../stores.js';
import { take } from '../take.js';
import { findStoreIfAllowed, type ScopeOptions } from './scope.js';

const PAGE = 100;
const CHOICES_SHOWN = 10;
const LISTED_BY = { conflict: 'memory conflicts', link: 'link list --all' };

type Kind = keyof typeof LISTED_BY;

function listIn<Item>(api: ApiClient, kind: Kind, store: string): Promise<Item[]> {
  return take(api.list<Item>(route`/v1/memory_stores/${store}/${kind}s`, { limit: PAGE }));
}

export async function listInStores<Item>(api: ApiClient, kind: Kind, stores: { id: string }[]): Promise<Item[]> {
  const lists: Item[][] = [];
  for (const { id } of stores) lists.push(await listIn<Item>(api, kind, id));
  return lists.flat();
}

/** The one whose id starts so: in the store that is named, or else in this folder's, or else in any. */
export async function getInStores<Item extends { id: string }>(
  api: ApiClient,
  kind: Kind,
  prefix: string,
  scope: ScopeOptions,
): Promise<Item> {
  const bare = (id: string): string => id.slice(id.indexOf('_') + 1);
  if (bare(prefix).trim() === '') throw new Error(`Name the ${kind} by its id, or the start of it.`);
  const isMeant = ({ id }: Item): boolean => (prefix.includes('_') ? id : bare(id)).startsWith(prefix);
  const isNamed = (scope.project ?? scope.shared ?? scope.store) !== undefined;

  const first = await findStoreIfAllowed(api, scope);
  let matches = first ? (await listIn<Item>(api, kind, first)).filter(isMeant) : [];
  if (matches.length === 0 && !isNamed) {
    const others = (await allStores(api)).filter(({ id }) => id !== first);
    matches = (await listInStores<Item>(api, kind, others)).filter(isMeant);
  }
  const [match] = matches;
  if (!match) {
    const where = isNamed ? 'that store' : 'this workspace';
    throw new NotFoundError(
      `No ${kind} in ${where} has an id starting with "${prefix}". See \`carryover ${LISTED_BY[kind]}\`.`,
    );
  }
  if (matches.length === 1) return match;
  const choices = matches.slice(0, CHOICES_SHOWN).map(({ id }) => `\n  ${id}`);
  throw new Error(`Several ${kind}s have an id starting with "${prefix}":${choices.join('')}`);
}
