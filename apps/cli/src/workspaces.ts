// Which workspace a command works in.
import { InvalidArgumentError, type Command } from 'commander';
import { ApiClient, ApiError } from '#libs/client';
import type { Me, WorkspaceRef } from '#libs/contract';

/** A script's unset variable must not stand for the default workspace. */
export function workspaceName(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError("Give a workspace's name or id.");
  return text.trim();
}

/** The flag sets the variable, which the sign-in reads, and which the demo's hooks inherit. */
export function addWorkspaceOption(command: Command): Command {
  return command
    .option('--workspace <name>', 'work in this workspace (default: see `carryover workspace`)', workspaceName)
    .on('option:workspace', (name: string) => {
      process.env.CARRYOVER_WORKSPACE = name;
    });
}

/** For routes about the whole tenant, where the chosen workspace has no say. */
export const tenantApi = (): ApiClient => ApiClient.signedIn().inWorkspace(undefined);

/** Who is signed in, even if the chosen workspace is not theirs. Then `fault` says so, and none is current. */
export async function getStanding(api: ApiClient): Promise<{ me: Me; fault?: string }> {
  try {
    return { me: await api.get<Me>('/v1/me') };
  } catch (error) {
    if (!(error instanceof ApiError && error.code === 'workspace_not_found')) throw error;
    const me = await api.inWorkspace(undefined).get<Me>('/v1/me');
    return { me: { ...me, workspace_id: null }, fault: error.message };
  }
}

export const namesOf = (workspaces: WorkspaceRef[]): string => workspaces.map(({ name }) => name).join(', ') || 'none';
