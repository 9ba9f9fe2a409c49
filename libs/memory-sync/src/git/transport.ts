import { readFile, writeFile } from 'node:fs/promises';
import { isIP } from 'node:net';
import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { Tenants } from '#libs/auth';
import type { GitSettings } from '#libs/contract';
import { Database, Egress, sha256 } from '#libs/platform';
import { realPathUnder } from '#libs/workspaces';
import type { LinkRun } from '../link-run.js';
import { LinkError } from '../link.js';
import type { GitSetup } from './git.js';
import { parseRemote } from './remote.js';

export interface Transport extends GitSetup {
  url: string;
  pushOptions?: string[];
  /** The host key that ssh trusts by now. */
  knownHosts?: () => Promise<string>;
}

/** A repository on this machine would otherwise run its own hooks and commands when it is pushed to. */
const INERT_RECEIVER =
  '--receive-pack=git -c core.hooksPath=/dev/null -c core.alternateRefsCommand=true -c receive.autogc=false ' +
  '-c receive.denyCurrentBranch=refuse receive-pack';

/** Sets git up to reach one remote: at an address that the egress guard has passed, and by that protocol alone. */
@Injectable()
export class Transports {
  constructor(
    private readonly db: Database,
    private readonly tenants: Tenants,
    private readonly egress: Egress,
  ) {}

  /** `scratch` is a private folder that lasts for the run. */
  async open(run: LinkRun, settings: GitSettings, scratch: string, knownHosts = ''): Promise<Transport> {
    const remote = parseRemote(settings.url);
    if (!remote) throw new LinkError('url_unsupported');
    const env = { GIT_ALLOW_PROTOCOL: remote.protocol };
    if (remote.protocol === 'file')
      return { url: await this.allowedPath(run, remote.url), env, pushOptions: [INERT_RECEIVER] };

    const addresses = await this.egress.resolve(remote.host);
    if (addresses.length === 0) throw new LinkError('unreachable');
    if (remote.protocol === 'ssh') {
      const ssh = await setUpSsh(run, settings, scratch, { ...remote, addresses }, knownHosts);
      return { url: remote.url, knownHosts: ssh.knownHosts, env: { ...env, ...ssh.env } };
    }

    const config: Record<string, string> = {};
    const spelled = addresses.map((address) => (isIP(address) === 6 ? `[${address}]` : address));
    if (!isIP(remote.host)) config['http.curloptResolve'] = `${remote.host}:${remote.port}:${spelled.join()}`;
    if (settings.token) {
      const pair = `${settings.username ?? 'x-access-token'}:${(await run.secret(settings.token)).trim()}`;
      config['http.extraHeader'] = `Authorization: Basic ${Buffer.from(pair).toString('base64')}`;
    }
    return { url: remote.url, env, config };
  }

  private async allowedPath({ link }: LinkRun, path: string): Promise<string> {
    const { linkRoots } = await this.db.inTenant(link.tenantId, (tx) => this.tenants.get(tx));
    const found = await realPathUnder(linkRoots, path);
    if ('failure' in found) throw new LinkError(found.failure === 'file_missing' ? 'not_found' : 'path_not_allowed');
    return found.value;
  }
}

async function setUpSsh(
  run: LinkRun,
  settings: GitSettings,
  scratch: string,
  { host, port, addresses }: { host: string; port: string; addresses: string[] },
  seen: string,
): Promise<Omit<Transport, 'url'>> {
  if (!settings.ssh_key) throw new LinkError('secret_unavailable');
  const [key, hosts, config] = [join(scratch, 'key'), join(scratch, 'known_hosts'), join(scratch, 'config')];
  // The key that was seen is of the host that the link had then.
  const alias = sha256(`${host}:${port}`);
  const trusted = settings.host_key ? `${alias} ${settings.host_key}\n` : seen.startsWith(alias) ? seen : '';
  const options = [
    `HostName ${addresses.find((address) => isIP(address) === 4) ?? addresses[0]}`,
    `HostKeyAlias ${alias}`,
    `IdentityFile "${key}"`,
    `UserKnownHostsFile "${hosts}"`,
    `StrictHostKeyChecking ${trusted ? 'yes' : 'accept-new'}`,
    'GlobalKnownHostsFile /dev/null',
    'IdentitiesOnly yes',
    'IdentityAgent none',
    'UpdateHostKeys no',
    'BatchMode yes',
    'ConnectTimeout 10',
  ];
  // ssh takes a key only with plain line ends, and one at its end.
  await writeFile(key, `${(await run.secret(settings.ssh_key)).trim().replaceAll('\r', '')}\n`, { mode: 0o600 });
  await Promise.all([writeFile(hosts, trusted), writeFile(config, options.join('\n'))]);
  return {
    env: { GIT_SSH_COMMAND: 'ssh -F "$SSH_CONFIG"', GIT_SSH_VARIANT: 'ssh', SSH_CONFIG: config },
    knownHosts: () => readFile(hosts, 'utf8'),
  };
}
