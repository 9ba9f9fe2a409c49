import type { Command } from 'commander';
import type { Tenant } from '#libs/contract';
import { defaultLeaf, group, leaf } from '../help.js';
import { type JsonOption, report } from '../output.js';
import { describeTenant } from '../team/tenant.js';
import { parseSeconds } from '../times.js';
import { tenantApi } from '../workspaces.js';

async function show(options: JsonOption): Promise<void> {
  report(options, await tenantApi().get<Tenant>('/v1/tenant'), describeTenant);
}

async function set(options: JsonOption & { signInLifetime: number }): Promise<void> {
  const changes = { sign_in_lifetime_seconds: options.signInLifetime };
  report(options, await tenantApi().post<Tenant>('/v1/tenant', changes), describeTenant);
}

export function registerTenant(program: Command): void {
  const tenant = group(
    program,
    'tenant',
    "Show and change the tenant's settings.",
    'carryover tenant',
    'carryover tenant set --sign-in-lifetime 7d',
  );
  defaultLeaf(tenant, 'show', 'Show the settings, the limits and the storage in use.', 'carryover tenant show').action(
    show,
  );
  leaf(tenant, 'set', "Change the tenant's settings.", 'carryover tenant set --sign-in-lifetime 12h')
    .requiredOption('--sign-in-lifetime <duration>', "how long a machine's or MCP client's sign-in lasts", parseSeconds)
    .action(set);
}
