import { ApiError } from '#libs/client';
import { route, type Page, type Workspace } from '#libs/contract';
import { NotFoundError } from '../failures.js';
import { localTime } from '../format.js';
import { report, warn, type JsonOption } from '../output.js';
import { confirm } from '../prompt.js';
import { usableSignIn } from '../sign-in/saved.js';
import { tenantApi } from '../workspaces.js';

/** Its name may since have gone to another workspace, which the server would take it to mean. */
async function getRemoved(named: string): Promise<Workspace & { removed_at: string }> {
  const { data } = await tenantApi().get<Page<Workspace>>('/v1/workspaces', { scope: 'all', include_removed: true });
  const matches = data
    .filter(({ id, name }) => id === named || (name === named && name !== 'default'))
    .flatMap(({ removed_at, ...rest }) => (removed_at ? [{ ...rest, removed_at }] : []));
  const [match] = matches;
  if (!match)
    throw new NotFoundError(`There is no removed workspace "${named}". See \`carryover workspace list --removed\`.`);
  if (matches.length === 1) return match;
  const choices = matches.map(({ id, removed_at }) => `\n  ${id}  removed ${localTime(removed_at)}`).join('');
  throw new Error(`Several removed workspaces are named "${named}". Use an id:${choices}`);
}

export async function remove(named: string, options: JsonOption): Promise<void> {
  const workspace = await tenantApi().delete<Workspace>(route`/v1/workspaces/${named}`);
  report(options, workspace, ({ id, name }) =>
    [
      `Removed the workspace ${name}. It takes no new session, and keeps all that it holds.`,
      `Undo that: carryover workspace restore ${id}`,
    ].join('\n'),
  );
  if (usableSignIn()?.workspace === workspace.id)
    warn('This machine still works in it. Choose another with `carryover workspace use`.');
}

export async function restore(named: string, options: JsonOption): Promise<void> {
  const { id } = await getRemoved(named);
  const workspace = await tenantApi()
    .post<Workspace>(route`/v1/workspaces/${id}/restore`)
    .catch((error: unknown) => {
      if (!(error instanceof ApiError && error.code === 'name_taken')) throw error;
      throw new ApiError(error.status, error.code, `${error.message} Change that one first.`);
    });
  report(options, workspace, ({ name }) => `Restored the workspace ${name}.`);
}

export async function purge(named: string, options: JsonOption & { yes?: boolean }): Promise<void> {
  const { id, name, removed_at } = await getRemoved(named);
  if (!options.yes) {
    if (!process.stdin.isTTY)
      throw new Error('Purging cannot be undone, and there is no terminal to ask at. Add --yes.');
    const subject = `The workspace ${name} (${id}) was removed at ${localTime(removed_at)}.`;
    if (!(await confirm(`${subject}\nDelete its sessions, memory and secrets for good?`)))
      throw new Error('Nothing was deleted.');
  }
  const purged = await tenantApi().post<Workspace>(route`/v1/workspaces/${id}/purge`);
  report(options, purged, () => `Purged the workspace ${name}. A worker deletes what it held.`);
}
