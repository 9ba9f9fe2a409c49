// The capture rules of a member's workspaces: fetched, kept for when the server is away, and applied to a remote.
import type { Location, Page, WorkspaceRules } from '#libs/contract';
import { mayCapture, normalizeRemote, workspaceOfRemote } from '#libs/redaction';
import type { ApiClient, CallOptions } from '../api.js';
import { ApiError, messageOf } from '../errors.js';
import { readJson, writePrivate } from '../files.js';
import { type Account, accountOf, ownerOf } from './account.js';
import { fingerprint } from './fingerprint.js';
import type { Spool } from './spool.js';

export interface Rulebook {
  fetchedAt: number;
  /** Null for a server that is older than capture rules. */
  workspaces: WorkspaceRules[] | null;
}

/** Where a repository's work goes, and whether it may be recorded there. */
export interface Landing {
  workspace: WorkspaceRules;
  by: 'choice' | 'pattern' | 'default';
  allowed: boolean;
}

export const remoteOf = ({ git }: Pick<Location, 'git'>): string | null => normalizeRemote(git?.remote ?? '');

const pathOf = (spool: Spool, account: Account): string =>
  spool.path('rules', `${fingerprint(`${account.url} ${ownerOf(account)}`)}.json`);

export function cachedRules(spool: Spool, account: Account): Rulebook | undefined {
  const rules = readJson<Rulebook>(pathOf(spool, account));
  return rules?.workspaces === null || Array.isArray(rules?.workspaces) ? rules : undefined;
}

async function listRules(api: ApiClient, options?: CallOptions): Promise<Rulebook['workspaces']> {
  try {
    return (await api.inWorkspace(undefined).get<Page<WorkspaceRules>>('/v1/capture_rules', {}, options)).data;
  } catch (error) {
    // Only Carryover's own 404: a proxy may give one for a server that is down.
    if (error instanceof ApiError && error.code === 'not_found') return null;
    throw error;
  }
}

export async function fetchRules(spool: Spool, api: ApiClient, options?: CallOptions): Promise<Rulebook> {
  const rules = { workspaces: await listRules(api, options), fetchedAt: Date.now() };
  try {
    writePrivate(pathOf(spool, accountOf(api.signIn)), JSON.stringify(rules));
  } catch (error) {
    spool.log(`The capture rules could not be kept: ${messageOf(error)}`);
  }
  return rules;
}

/** As the server decides it. Undefined with no rules, and if the chosen workspace takes no sessions of this member. */
export function landingOf(
  rules: Rulebook | undefined,
  chosen: string | undefined,
  remote: string | null,
): Landing | undefined {
  const workspaces = rules?.workspaces ?? [];
  const landing = (workspace: WorkspaceRules | undefined, by: Landing['by']): Landing | undefined =>
    workspace && { workspace, by, allowed: mayCapture(workspace.capture, remote) };
  if (!chosen) return landing(workspaceOfRemote(workspaces, remote), 'pattern') ?? landing(workspaces[0], 'default');
  const isChosen = (one: WorkspaceRules): boolean =>
    chosen === 'default' ? one.is_default : one.workspace_id === chosen || one.workspace_name === chosen;
  return landing(workspaces.find(isChosen), 'choice');
}

/** Completes "It is not recorded: …". It does not name the repository, since it is kept in the spool. */
export function whyLeftOut({ workspace }: Landing, remote: string | null): string {
  const what = remote === null ? 'folders with no remote' : 'this repository';
  return `the capture rules of the workspace ${workspace.workspace_name} leave out ${what}`;
}
