// Commands that show a repository's work look in the workspace that its sessions land in.
import type { Command } from 'commander';
import { readSignIn, remoteAt, Spool, standingOf } from '#libs/client';

const ROUTED = ['sessions', 'handoff', 'memory', 'link', 'search', 'whoami'];

/** The id of the workspace whose pattern matches this folder's remote, unless one has been chosen. */
export async function workspaceByRemote(): Promise<string | undefined> {
  const signIn = readSignIn();
  const remote = signIn && !signIn.workspace ? await remoteAt('.') : null;
  if (remote === null) return undefined;
  const { landing } = await standingOf(new Spool(), remote);
  return landing?.by === 'pattern' ? landing.workspace.workspace_id : undefined;
}

/** Sets the variable, as `--workspace` does. */
export function routeByRemote(program: Command): void {
  program.hook('preAction', async () => {
    const workspace = ROUTED.includes(program.args[0] ?? '') ? await workspaceByRemote() : undefined;
    if (workspace) process.env.CARRYOVER_WORKSPACE = workspace;
  });
}
