import type { Command } from 'commander';
import { ApiClient, ApiError } from '#libs/client';
import {
  linkRoute,
  route,
  shortId,
  type Link,
  type MemoryConflict,
  type MemoryStore,
  type Page,
  type SecretRef,
  type UpdateLink,
} from '#libs/contract';
import { describeStore } from '../memory/describe.js';
import { getInStores, listInStores } from '../memory/lookup.js';
import { ensureStore, findStore, toFolder, type ScopeOptions } from '../memory/scope.js';
import { print, report, reportList, type JsonOption } from '../output.js';
import { allStores } from '../stores.js';
import { describeLink, describeLinks, describeRun } from './describe.js';
import { waitForRun } from './wait.js';

type Options<Own = unknown> = ScopeOptions & JsonOption & Own;
type RunOptions<Own = unknown> = Options<Own & { wait: boolean; timeout: number }>;
type AddOptions<Own = unknown> = RunOptions<Own & { folder?: string; every?: string }>;

interface GitOptions {
  branch?: string;
  tokenSecret?: string;
  username?: string;
  sshKeySecret?: string;
  hostKey?: string;
}

const secretRef = (secret?: string): SecretRef | undefined => (secret === undefined ? undefined : { secret });

function credentialsOf({ username, hostKey, tokenSecret, sshKeySecret }: GitOptions) {
  return { username, token: secretRef(tokenSecret), ssh_key: secretRef(sshKeySecret), host_key: hostKey };
}

const getLink = (api: ApiClient, prefix: string, scope: ScopeOptions): Promise<Link> =>
  getInStores<Link>(api, 'link', prefix, scope);

async function reportRun(api: ApiClient, requested: Link, options: RunOptions): Promise<void> {
  if (!options.wait) {
    const status = `carryover link status ${shortId(requested.id)}`;
    return report(options, requested, () => `A worker will run it. \`${status}\` shows how it went.`);
  }
  const link = await waitForRun(api, requested, options.timeout);
  const conflicts = await api.get<Page<MemoryConflict>>(route`/v1/memory_stores/${link.memory_store_id}/conflicts`, {
    'created_at[gte]': requested.next_run_at,
    limit: 1,
  });
  report(options, link, () => describeRun(link, conflicts.data.length > 0));
  if (link.error) process.exitCode = 1;
}

async function add(settings: object, options: AddOptions): Promise<void> {
  const api = ApiClient.signedIn();
  const base = route`/v1/memory_stores/${await ensureStore(api, options)}`;
  const store = await api.get<MemoryStore>(base);
  const link = await api
    .post<Link>(`${base}/links`, { ...settings, interval: options.every })
    .catch((error: unknown) => {
      // An option stands for a whole object of the request, so the field inside it means nothing to the user.
      if (error instanceof ApiError) error.message = error.message.replace(/\.(?:secret|url)(?=: )/g, '');
      throw error;
    });
  if (!options.json) print(`Added link ${shortId(link.id)} to ${describeStore(store)}.`);
  await reportRun(api, link, options);
}

export function addGit(url: string, options: AddOptions<GitOptions>): Promise<void> {
  const { branch, folder } = options;
  return add({ kind: 'git', url, branch, folder: folder?.normalize('NFC'), ...credentialsOf(options) }, options);
}

export function addWeb(urls: string[], options: AddOptions<{ urlsSecret?: string }>, command: Command): Promise<void> {
  const { folder, urlsSecret } = options;
  if (urls.length > 0 === (urlsSecret !== undefined)) command.error('error: give either URLs or --urls-secret');
  const source = urls.length > 0 ? { documents: urls.map((url) => ({ url })) } : { urls: secretRef(urlsSecret) };
  return add({ kind: 'web', ...source, folder: folder && toFolder(folder) }, options);
}

export async function list(options: Options<{ all?: boolean }>): Promise<void> {
  const api = ApiClient.signedIn();
  if (options.all) {
    const stores = await allStores(api);
    const names = new Map(stores.map(({ id, name }) => [id, name]));
    const links = await listInStores<Link>(api, 'link', stores);
    return reportList(options, links, () => describeLinks(links, names), 'No links.');
  }
  const id = await findStore(api, options);
  const links = await listInStores<Link>(api, 'link', id ? [{ id }] : []);
  reportList(options, links, describeLinks, 'No links in this store. --all lists those of every store.');
}

export async function status(prefix: string, options: Options): Promise<void> {
  report(options, await getLink(ApiClient.signedIn(), prefix, options), describeLink);
}

export async function sync(prefix: string, options: RunOptions<{ allowMassDelete?: boolean }>): Promise<void> {
  const api = ApiClient.signedIn();
  const link = await getLink(api, prefix, options);
  if (link.state === 'paused')
    throw new Error(`The link is paused. \`carryover link resume ${shortId(link.id)}\` runs it again.`);
  const requested = await api.post<Link>(`${linkRoute(link)}/sync`, { allow_mass_delete: options.allowMassDelete });
  await reportRun(api, requested, options);
}

async function update(prefix: string, change: UpdateLink, options: Options, outcome: string): Promise<void> {
  const api = ApiClient.signedIn();
  const link = await api.post<Link>(linkRoute(await getLink(api, prefix, options)), change);
  report(options, link, () => `Link ${shortId(link.id)} ${outcome}.`);
}

export function pause(prefix: string, options: Options): Promise<void> {
  return update(prefix, { paused: true }, options, 'is paused');
}

export function resume(prefix: string, options: Options): Promise<void> {
  return update(prefix, { paused: false }, options, 'is resumed, and a worker will run it now');
}

export function set(
  prefix: string,
  options: Options<GitOptions & { every?: string; url?: string }>,
  command: Command,
): Promise<void> {
  const settings = { url: options.url, ...credentialsOf(options) };
  if (!options.every && !Object.values(settings).some(Boolean)) command.error('error: give something to change');
  return update(prefix, { interval: options.every, settings }, options, 'is changed');
}

export async function remove(prefix: string, options: Options): Promise<void> {
  const api = ApiClient.signedIn();
  const link = await api.delete<Link>(linkRoute(await getLink(api, prefix, options)));
  report(options, link, () => `Removed link ${shortId(link.id)}. What it synced stays, on both sides.`);
}
