import { randomUUID } from 'node:crypto';
import { realpathSync, statSync } from 'node:fs';
import { ApiClient, locate } from '#libs/client';
import type { Location, Page, WorkspaceRules } from '#libs/contract';
import { normalizeRemote, workspaceOfRemote } from '#libs/redaction';

/** Where a session's tools run, as the API takes it. */
export interface Placement extends Location {
  environment_id: 'default';
  runner_id: string;
}

export function findFolder(path: string): string | undefined {
  try {
    return statSync(path).isDirectory() ? realpathSync(path) : undefined;
  } catch {
    return undefined;
  }
}

export function getFolder(path = '.'): string {
  const folder = findFolder(path);
  if (!folder) throw new Error(`There is no folder "${path}" to work in.`);
  return folder;
}

/** With an id that no other runner has, so that no other takes this session's work, and ours takes no other's. */
export async function placeIn(folder: string): Promise<Placement> {
  return { ...(await locate(folder)), environment_id: 'default', runner_id: `chat-${randomUUID()}` };
}

/** In the workspace where a new session in `folder` would land, so that lists and advice are about that one. */
export async function apiFor(folder: string): Promise<ApiClient> {
  const api = ApiClient.signedIn();
  const remote = api.signIn.workspace ? undefined : (await locate(folder)).git?.remote;
  if (!remote) return api;
  const { data } = await api.get<Page<WorkspaceRules>>('/v1/capture_rules');
  return api.inWorkspace(workspaceOfRemote(data, normalizeRemote(remote))?.workspace_id);
}
