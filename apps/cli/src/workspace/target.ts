import { ApiClient } from '#libs/client';
import { route, type Me } from '#libs/contract';

/** The workspace that a command acts on. Its routes go by id, so a rename or a new default cannot redirect a later call. */
export interface Target {
  api: ApiClient;
  id: string;
  name: string;
  path: string;
}

/** The one that is named, or else the chosen one. The caller must be in it. */
export async function getTarget(named?: string): Promise<Target> {
  const chosen = ApiClient.signedIn();
  const api = named === undefined ? chosen : chosen.inWorkspace(named);
  const me = await api.get<Me>('/v1/me');
  const id = me.workspace_id;
  if (!id) throw new Error('You are in no workspace. An admin can add you.');
  const name = me.workspaces.find((workspace) => workspace.id === id)?.name ?? id;
  return { api: api.inWorkspace(id), id, name, path: route`/v1/workspaces/${id}` };
}
