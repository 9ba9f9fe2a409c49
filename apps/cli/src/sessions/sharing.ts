import type { Command } from 'commander';
import { ApiClient } from '#libs/client';
import { route, type SessionShares } from '#libs/contract';
import { report, type JsonOption } from '../output.js';
import { describeShares } from './describe.js';
import { getSession } from './lookup.js';

interface ShareOptions extends JsonOption {
  with?: string;
  everyone?: boolean;
}

export async function showShares(prefix: string, options: JsonOption): Promise<void> {
  const api = ApiClient.signedIn();
  const { id } = await getSession(api, prefix, 'owned');
  report(options, await api.get<SessionShares>(route`/v1/sessions/${id}/shares`), describeShares);
}

/** For `share` and `unshare`, which are named after their routes. */
export async function changeShares(prefix: string, options: ShareOptions, command: Command): Promise<void> {
  if (options.with === undefined && !options.everyone) command.error('error: give --with EMAIL or --everyone');
  const api = ApiClient.signedIn();
  const { id } = await getSession(api, prefix, 'owned');
  const body = { with_user: options.with ?? null };
  report(options, await api.post<SessionShares>(route`/v1/sessions/${id}/${command.name()}`, body), describeShares);
}
