// A workspace's name, its patterns, and whether it is the default.
import { route, type Page, type Workspace } from '#libs/contract';
import { normalizeTypedRemote } from '#libs/redaction';
import { NotFoundError } from '../failures.js';
import { localTime } from '../format.js';
import { facts, report, warn, type JsonOption } from '../output.js';
import { tenantApi } from '../workspaces.js';
import { getTarget } from './target.js';

export interface RemotesOptions extends JsonOption {
  add?: string[];
  remove?: string[];
}

/** Unlike a target, it may be one that an admin is not in. */
async function getWorkspace(named: string | undefined): Promise<Workspace> {
  return tenantApi().get(route`/v1/workspaces/${named ?? (await getTarget()).id}`);
}

const update = (named: string, changes: object): Promise<Workspace> =>
  tenantApi().post(route`/v1/workspaces/${named}`, changes);

export async function show(named: string | undefined, options: JsonOption): Promise<void> {
  report(options, await getWorkspace(named), (workspace) =>
    facts({
      Workspace: workspace.name,
      Id: workspace.id,
      Default: workspace.is_default ? 'yes' : 'no',
      Remotes: workspace.remotes.join(', ') || 'none',
      Revision: workspace.revision_id,
      'Shared store': workspace.memory_store_id,
      Created: localTime(workspace.created_at),
      Removed: workspace.removed_at && localTime(workspace.removed_at),
    }),
  );
}

export async function rename(named: string, name: string, options: JsonOption): Promise<void> {
  const before = await getWorkspace(named);
  report(options, await update(before.id, { name }), () => `Renamed the workspace ${before.name} to ${name}.`);
}

export async function setDefault(named: string, options: JsonOption): Promise<void> {
  const { data } = await tenantApi().get<Page<Workspace>>('/v1/workspaces', { scope: 'all' });
  const workspace = await update(named, { is_default: true });
  report(options, workspace, ({ name }) => `${name} is the default workspace.`);
  const hidden = data.find(({ id, name }) => name === 'default' && id !== workspace.id);
  if (hidden) {
    warn(
      `The name "default" stands for ${workspace.name}, so the workspace that is called default answers only to its id. ` +
        `Give it another name: carryover workspace rename ${hidden.id} NAME`,
    );
  }
}

export const describeRemotes = ({ name, remotes }: Workspace): string =>
  remotes.length > 0
    ? [`Work in these repositories lands in ${name}:`, ...remotes].join('\n  ')
    : `${name} has no pattern.`;

export async function remotes(named: string | undefined, options: RemotesOptions): Promise<void> {
  const workspace = await getWorkspace(named);
  if (!options.add && !options.remove) return report(options, workspace, describeRemotes);
  const removed = (options.remove ?? []).map(normalizeTypedRemote);
  const absent = removed.find((pattern) => !workspace.remotes.includes(pattern));
  if (absent) throw new NotFoundError(`--remove: ${workspace.name} has no pattern ${absent}.`);
  const kept = workspace.remotes.filter((pattern) => !removed.includes(pattern));
  report(options, await update(workspace.id, { remotes: [...kept, ...(options.add ?? [])] }), describeRemotes);
}
