import type { Command } from 'commander';
import { ApiClient } from '#libs/client';
import {
  route,
  type CreatedKey,
  type DeletedEnvironment,
  type Environment,
  type Work,
  type WorkStats,
} from '#libs/contract';
import { environmentIdOf, listEnvironments } from '../environments.js';
import { age } from '../format.js';
import { defaultLeaf, group, leaf } from '../help.js';
import { limitOption, named } from '../options.js';
import { facts, report, reportList, shownOnce, table, type JsonOption } from '../output.js';
import { take } from '../take.js';
import { parseExpiry } from '../times.js';
import { addWorkspaceOption } from '../workspaces.js';

async function pathOf(api: ApiClient, idOrName: string): Promise<string> {
  return route`/v1/environments/${await environmentIdOf(api, idOrName)}`;
}

function describeEnvironments(environments: Environment[]): string {
  const rows = environments.map(({ id, name, owner, scope, is_default, archived_at }) => [
    id,
    name,
    owner.email,
    [is_default && 'default', scope === 'organization' && 'shared', archived_at && 'archived']
      .filter(Boolean)
      .join(', '),
  ]);
  return table(['ID', 'NAME', 'OWNER', 'NOTES'], rows);
}

function describeWork({ stats, data }: { stats: WorkStats; data: Work[] }): string {
  const queue = facts({ 'Runners polling': String(stats.workers_polling), Queued: String(stats.depth) });
  const rows = data.map((work) => [work.id, work.data.id, work.state, age(work.created_at), work.failure ?? '']);
  return rows.length === 0 ? queue : `${queue}\n\n${table(['ID', 'SESSION', 'STATE', 'CREATED', 'FAILURE'], rows)}`;
}

async function list(options: JsonOption & { archived?: boolean }): Promise<void> {
  const environments = await listEnvironments(ApiClient.signedIn(), options.archived === true);
  reportList(
    options,
    environments,
    describeEnvironments,
    'No environments. `carryover runner` makes your default one.',
  );
}

async function create(name: string, options: JsonOption & { description?: string }): Promise<void> {
  const { description } = options;
  const made = await ApiClient.signedIn().post<Environment>('/v1/environments', { name, description });
  report(
    options,
    made,
    ({ id }) => `Created ${name}, ${id}.\nMake a key for its runners: carryover environment key ${id}`,
  );
}

async function createKey(which: string, options: JsonOption & { name?: string; expires?: string }): Promise<void> {
  const api = ApiClient.signedIn();
  const { id } = await api.get<Environment>(await pathOf(api, which));
  const request = { name: options.name, expires_at: options.expires };
  const made = await api.post<CreatedKey>(route`/v1/environments/${id}/keys`, request);
  report(options, made, ({ key }) => shownOnce(`Key ${made.id}, for \`carryover runner --environment ${id}\``, key));
}

/** The action that posts `body` to the environment, or to a route below it. */
function change(outcome: string, below: string, body?: object) {
  return async (which: string, options: JsonOption): Promise<void> => {
    const api = ApiClient.signedIn();
    const changed = await api.post<Environment>((await pathOf(api, which)) + below, body);
    report(options, changed, ({ name }) => `${name} ${outcome}.`);
  };
}

async function remove(which: string, options: JsonOption): Promise<void> {
  const api = ApiClient.signedIn();
  report(options, await api.delete<DeletedEnvironment>(await pathOf(api, which)), ({ id }) => `Deleted ${id}.`);
}

async function showWork(which: string, options: JsonOption & { limit: number }): Promise<void> {
  const api = ApiClient.signedIn();
  const path = `${await pathOf(api, which)}/work`;
  const data = await take(api.list<Work>(path, { limit: Math.min(options.limit, 100) }), options.limit);
  report(options, { stats: await api.get<WorkStats>(`${path}/stats`), data }, describeWork);
}

export function registerEnvironment(program: Command): void {
  const parent = group(
    program,
    'environment',
    'Manage the pools of runners that hosted sessions use.',
    'carryover environment create build-box',
    'carryover environment key build-box > key.txt',
    'carryover environment work build-box',
  );
  const about = (name: string, description: string): Command =>
    addWorkspaceOption(leaf(parent, name, description, `carryover environment ${name} build-box`)).argument(
      '<environment>',
      'its id or name, or default',
      named,
    );

  addWorkspaceOption(
    defaultLeaf(parent, 'list', 'List those that you may use.', 'carryover environment list --archived'),
  )
    .option('--archived', 'archived ones too')
    .action(list);
  addWorkspaceOption(
    leaf(parent, 'create <name>', 'Create one, for you alone.', 'carryover environment create build-box'),
  )
    .option('--description <text>', 'what it is for')
    .action(create);
  about('key', "Make a key for its runners, which reaches only this environment's work.")
    .option('--name <name>', 'what it is for')
    .option('--expires <when>', 'a duration such as 90d, or its last day (default: never)', parseExpiry)
    .action(createKey);
  about('share', 'Let the whole workspace run commands on its runners (for admins).').action(
    change('is shared with its workspace', '', { scope: 'organization' }),
  );
  about('unshare', "Make it its owner's alone again.").action(change("is its owner's alone", '', { scope: 'account' }));
  about('archive', 'Let no more sessions start in it.').action(change('is archived', '/archive'));
  about('delete', 'Delete it, with its keys.').action(remove);
  about('work', 'Show its queue, and its newest work items.')
    .addOption(limitOption('how many items', 20))
    .action(showWork);
}
