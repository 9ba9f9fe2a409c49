import type { Command } from 'commander';
import { ApiClient, followEvents, locate } from '#libs/client';
import {
  route,
  shortId,
  type DeletedSession,
  type ListSessions,
  type Page,
  type Session,
  type SessionDocument,
  type SessionEvent,
} from '#libs/contract';
import { print, printJson, report, reportList, warn, type JsonOption } from '../output.js';
import { projectNamed, projectNames } from '../projects.js';
import { confirm } from '../prompt.js';
import { take } from '../take.js';
import { describeDocuments, describeEvent, describeSession, describeSessions } from './describe.js';
import { getSession, idToClose, ownMemberId } from './lookup.js';

interface ListOptions extends JsonOption {
  project?: string;
  harness?: string;
  group?: string;
  state?: string;
  archived?: boolean;
  scope: ListSessions['scope'];
  limit: number;
}

interface ShowOptions extends JsonOption {
  full?: boolean;
  follow?: boolean;
  all?: boolean;
}

export async function list({
  project,
  harness,
  group,
  state,
  archived,
  scope,
  limit,
  json,
}: ListOptions): Promise<void> {
  const api = ApiClient.signedIn();
  const query = {
    project_id: project && (await projectNamed(api, project)).id,
    harness,
    group,
    state,
    include_archived: archived,
    scope,
    limit: Math.min(limit, 100),
  };
  const data = await take(api.list<Session>('/v1/sessions', query), limit);
  if (json) printJson({ data });
  else if (data.length === 0 && scope === 'shared') print('No sessions are shared with you.');
  else print(describeSessions(data, await projectNames(api, data), await ownMemberId(api)));
}

export async function show(prefix: string, { full = false, follow, all, json }: ShowOptions): Promise<void> {
  const api = ApiClient.signedIn();
  const session = await getSession(api, prefix, all ? 'all' : 'mine');
  const events = follow
    ? followed(api, session)
    : api.list<SessionEvent>(route`/v1/sessions/${session.id}/events`, { limit: 1000 });
  if (json && !follow) return printJson({ session, events: await take(events) });

  const isOwn = json || session.owner.id === (await ownMemberId(api));
  if (!json) print(describeSession(session) + (isOwn ? '' : `\nOwned by ${session.owner.email}`));
  for await (const event of events) {
    const text = json ? JSON.stringify(event) : describeEvent(event, full, isOwn);
    if (text !== undefined) print(text);
  }
}

/** From the first event on, through restarts of the server, until the session can have no more. */
async function* followed(api: ApiClient, { id }: Session): AsyncGenerator<SessionEvent> {
  const onConnection = (error?: Error): void => error && warn('Lost the server. Trying again until it is back.');
  for await (const event of followEvents(api, id, { onConnection })) {
    if (event.type === 'session.deleted') warn('The session was deleted.');
    else if ('seq' in event) yield event;
  }
}

export async function documents(prefix: string, options: JsonOption): Promise<void> {
  const api = ApiClient.signedIn();
  const { id } = await getSession(api, prefix, 'mine');
  const { data } = await api.get<Page<SessionDocument>>(route`/v1/sessions/${id}/documents`);
  reportList(options, data, describeDocuments, 'The session has no documents yet.');
}

export async function fork(prefix: string, options: JsonOption & { turn?: number; title?: string }): Promise<void> {
  const api = ApiClient.signedIn();
  const { id } = await getSession(api, prefix, 'mine');
  const request = { ...(await locate(process.cwd())), turn: options.turn, title: options.title };
  report(
    options,
    await api.post<Session>(route`/v1/sessions/${id}/fork`, request),
    (made) => `${describeSession(made)}\nTo go on with it: carryover chat --resume ${shortId(made.id)}`,
  );
}

async function update(prefix: string, changes: object, options: JsonOption): Promise<void> {
  const api = ApiClient.signedIn();
  const { id } = await getSession(api, prefix, 'owned');
  report(options, await api.post<Session>(route`/v1/sessions/${id}`, changes), describeSession);
}

export function rename(prefix: string, title: string, options: JsonOption): Promise<void> {
  return update(prefix, { title }, options);
}

export function group(prefix: string, name: string | undefined, options: JsonOption): Promise<void> {
  return update(prefix, { group: name ?? null }, options);
}

/** For the commands that are named after their routes. */
export async function change(prefix: string, options: JsonOption, command: Command): Promise<void> {
  const api = ApiClient.signedIn();
  const id = command.name() === 'close' ? await idToClose(api, prefix) : (await getSession(api, prefix, 'owned')).id;
  report(options, await api.post<Session>(route`/v1/sessions/${id}/${command.name()}`), describeSession);
}

export async function remove(prefix: string, options: JsonOption & { yes?: boolean }): Promise<void> {
  const api = ApiClient.signedIn();
  const session = await getSession(api, prefix, 'owned');
  if (!options.yes) {
    if (!process.stdin.isTTY)
      throw new Error('Deleting cannot be undone, and there is no terminal to ask at. Add --yes.');
    if (!(await confirm(`${describeSession(session)}\nDelete it for good?`))) throw new Error('Nothing was deleted.');
  }
  report(options, await api.delete<DeletedSession>(route`/v1/sessions/${session.id}`), ({ id }) => `Deleted ${id}.`);
}
