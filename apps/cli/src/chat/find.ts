// Which session a resume or --continue means.
import type { ApiClient } from '#libs/client';
import { LIMITS, shortId, stateOf, type Query, type Session } from '#libs/contract';
import { NotFoundError } from '../failures.js';
import { age } from '../format.js';
import { table } from '../output.js';
import { take } from '../take.js';

const CHOICES_SHOWN = 10;
/** Lists are in the order of creation, so the one used last is looked for among this many. */
const RECENT = 300;

const list = (api: ApiClient, query: Query, most: number): Promise<Session[]> =>
  take(api.list<Session>('/v1/sessions', { ...query, limit: Math.min(most, 100) }), most);

export function describeChoices(sessions: Session[], currentId?: string): string {
  const rows = sessions.map((session) => [
    shortId(session.id),
    session.id === currentId ? 'this one' : stateOf(session),
    age(session.last_active_at),
    session.harness,
    session.title ?? '(no prompt)',
  ]);
  return table(['ID', 'STATE', 'USED', 'HARNESS', 'TITLE'], rows);
}

/** By the start of either id, or a piece of the title. */
export async function findMeant(api: ApiClient, query: string): Promise<[Session, ...Session[]]> {
  const filters = query.length > LIMITS.name ? [] : [{ id_prefix: query }, { title: query }];
  const lists = await Promise.all(
    filters.map((filter) => list(api, { ...filter, include_archived: true }, CHOICES_SHOWN + 1)),
  );
  const found = [...new Map(lists.flat().map((session) => [session.id, session])).values()];
  // A title may quote an id, and its session must not hide the one that has the id.
  const named = found.filter(({ id }) => [id, shortId(id)].includes(query));
  const [match, ...others] = named.length > 0 ? named : found;
  if (!match) throw new NotFoundError(`Session "${query}" not found. No id starts so, and no title has it.`);
  return [match, ...others];
}

/** Several matches are listed, never guessed. */
export async function getMeant(api: ApiClient, query: string): Promise<Session> {
  const matches = await findMeant(api, query);
  if (matches.length === 1) return matches[0];
  const more = matches.length > CHOICES_SHOWN ? '\n… and more.' : '';
  const choices = describeChoices(matches.slice(0, CHOICES_SHOWN));
  throw new Error(`Several sessions match "${query}". Name one by its id:\n${choices}${more}`);
}

/** Those with a conversation, from the one used last. */
export async function listRecent(api: ApiClient, scope: 'mine' | 'owned'): Promise<Session[]> {
  return (await list(api, { scope }, RECENT))
    .filter(({ prompt_count: prompts }) => prompts > 0)
    .toSorted((a, b) => b.last_active_at.localeCompare(a.last_active_at));
}

export async function getLatestIn(api: ApiClient, folder: string): Promise<Session> {
  const latest = (await listRecent(api, 'owned')).find(({ cwd }) => cwd === folder);
  if (!latest) throw new NotFoundError(`You have no session in ${folder} to continue.`);
  return latest;
}
