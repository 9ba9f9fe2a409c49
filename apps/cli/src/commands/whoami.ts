import type { Command } from 'commander';
import { ApiClient } from '#libs/client';
import type { Me } from '#libs/contract';
import { localTime } from '../format.js';
import { leaf } from '../help.js';
import { facts, type JsonOption, report, warn } from '../output.js';
import { addWorkspaceOption, getStanding, namesOf } from '../workspaces.js';

function describeCredential({ signed_in_by, api_key_id }: Me): string {
  if (signed_in_by === 'proxy') return 'by a proxy';
  const source = process.env.CARRYOVER_API_KEY?.trim() ? ', from CARRYOVER_API_KEY' : '';
  return `${signed_in_by === 'key' ? 'with an API key' : 'through a browser'} (${api_key_id})${source}`;
}

async function whoami(options: JsonOption): Promise<void> {
  const api = ApiClient.signedIn();
  const { url } = api.signIn;
  const { me, fault } = await getStanding(api);
  report(options, { url, ...me }, () =>
    facts({
      Member: me.member.email,
      Server: url,
      Tenant: me.tenant.slug,
      Role: me.member.role,
      Workspaces: namesOf(me.workspaces),
      'Working in': me.workspaces.find(({ id }) => id === me.workspace_id)?.name ?? 'none',
      'Signed in': describeCredential(me),
      Expires: me.expires_at ? localTime(me.expires_at) : 'never',
    }),
  );
  if (fault) warn(fault);
}

export function registerWhoami(program: Command): void {
  addWorkspaceOption(
    leaf(program, 'whoami', 'Show who is signed in, where, and until when.', 'carryover whoami --json'),
  ).action(whoami);
}
