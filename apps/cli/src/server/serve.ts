import { setTimeout as sleep } from 'node:timers/promises';
import { openAdmin } from '#libs/admin';
import type { Config } from '#libs/platform';
import { startApi } from '../../../api/src/index.js';
import { print } from '../output.js';
import { explainListenError, plannedUrl } from './address.js';
import { tuneEngine } from './engine.js';
import { settleIn, type Site, type Standing } from './first-start.js';
import { checkSettings, openDataFolder, openInstallation } from './installation.js';
import { Lifetime } from './lifetime.js';
import { registerServer } from './servers.js';
import { welcome } from './welcome.js';

export interface ServeOptions {
  port?: string;
  host?: string;
  worker: boolean;
  setup: boolean;
}

async function settle(config: Config, site: Omit<Site, 'admin'>): Promise<Standing> {
  const admin = await openAdmin(config);
  return settleIn({ ...site, admin }).finally(() => admin.close());
}

export function serve({ port, host, worker, setup }: ServeOptions): Promise<void> {
  const env: NodeJS.ProcessEnv = {
    ...process.env,
    ...(port && { CARRYOVER_PORT: port }),
    ...(host && { CARRYOVER_HOST: host }),
  };
  tuneEngine();
  return Lifetime.run(async (lifetime) => {
    const address = checkSettings(env);
    // A replica keeps nothing, so it can run where nothing can be written.
    const home = setup || !env.DATABASE_URL ? await openDataFolder(env) : undefined;
    const registration = home ? await registerServer(home, env.DATABASE_URL ? 'external' : 'private') : undefined;
    lifetime.defer(async () => registration?.release());
    const planned = await plannedUrl(address);

    const installation = await openInstallation(env, lifetime);
    const { config } = installation;
    // Before listening where possible, so that whoever waits for /readyz finds the CLI signed in.
    const early = setup && home && planned ? await settle(config, { home, env, url: planned }) : undefined;
    lifetime.signal.throwIfAborted();

    const api = await startApi(config, { worker }).catch((error: unknown) => {
      throw explainListenError(error, address);
    });
    // The data folder is given up first, so that a successor need not wait for our requests to finish.
    lifetime.defer(() => Promise.all([registration?.release(), api.close()]));
    lifetime.defer(() => {
      api.withdraw();
      return sleep(config.drainDelayMs);
    });
    await registration?.announce({ url: api.url, publicUrl: config.publicUrl });

    if (setup && home) {
      const site = { home, env, url: api.url };
      print(welcome(site, early ?? (await settle(config, site))));
    } else {
      print(`Carryover is running at ${api.url}`);
    }
    await installation.untilStopped();
  });
}
