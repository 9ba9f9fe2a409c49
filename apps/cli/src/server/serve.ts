import { openAdmin } from '#libs/admin';
import type { Config } from '#libs/platform';
import { startApi } from '../../../api/src/index.js';
import { print } from '../output.js';
import { explainListenError, plannedUrl } from './address.js';
import { settleIn, type Site, type Standing } from './first-start.js';
import { checkSettings, openDataFolder, openInstallation } from './installation.js';
import { Lifetime } from './lifetime.js';
import { registerServer } from './servers.js';
import { welcome } from './welcome.js';

export interface ServeOptions {
  port?: string;
  host?: string;
  worker: boolean;
}

async function settle(config: Config, site: Omit<Site, 'admin'>): Promise<Standing> {
  const admin = await openAdmin(config);
  return settleIn({ ...site, admin }).finally(() => admin.close());
}

export function serve({ port, host, worker }: ServeOptions): Promise<void> {
  const env: NodeJS.ProcessEnv = {
    ...process.env,
    ...(port && { CARRYOVER_PORT: port }),
    ...(host && { CARRYOVER_HOST: host }),
  };
  return Lifetime.run(async (lifetime) => {
    const address = checkSettings(env);
    const home = await openDataFolder(env);
    const registration = await registerServer(home, env.DATABASE_URL ? 'external' : 'private');
    lifetime.defer(() => registration.release());
    const planned = await plannedUrl(address);

    const installation = await openInstallation(env, lifetime);
    const { config } = installation;
    // Before listening where possible, so that whoever waits for /readyz finds the CLI signed in.
    const early = planned ? await settle(config, { home, env, url: planned }) : undefined;
    lifetime.signal.throwIfAborted();

    const api = await startApi(config, { worker }).catch((error: unknown) => {
      throw explainListenError(error, address);
    });
    // The data folder is given up first, so that a successor need not wait for our requests to finish.
    lifetime.defer(() => Promise.all([registration.release(), api.close()]));
    await registration.announce(api.url);

    const site = { home, env, url: api.url };
    print(welcome(site, early ?? (await settle(config, site))));
    await installation.untilStopped();
  });
}
