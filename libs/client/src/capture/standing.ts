import { ApiClient } from '../api.js';
import { locate } from '../git.js';
import { accountOf } from './account.js';
import { cachedRules, fetchRules, type Landing, landingOf, remoteOf, type Rulebook } from './rules.js';
import type { Spool } from './spool.js';

const TIMEOUT_MS = 5000;

/** What the rules say of a new session in a folder. */
export interface FolderStanding {
  remote: string | null;
  chosen?: string;
  rules?: Rulebook;
  /** Why the server gave no rules. They are then the ones that it gave last, if any. */
  failure?: unknown;
  landing?: Landing;
}

/** It tells the server nothing about the folder. */
export async function standingOf(spool: Spool, remote: string | null): Promise<FolderStanding> {
  const api = ApiClient.signedIn(spool.env, { timeoutMs: TIMEOUT_MS });
  const chosen = api.signIn.workspace;
  const known = await fetchRules(spool, api).then(
    (rules) => ({ rules }),
    (failure: unknown) => ({ rules: cachedRules(spool, accountOf(api.signIn)), failure }),
  );
  return { remote, chosen, ...known, landing: landingOf(known.rules, chosen, remote) };
}

export const remoteAt = async (folder: string): Promise<string | null> => remoteOf(await locate(folder));
