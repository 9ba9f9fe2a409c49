import { startWorker } from '../../../worker/src/index.js';
import { print } from '../output.js';
import { tuneEngine } from './engine.js';
import { openInstallation } from './installation.js';
import { Lifetime } from './lifetime.js';

export function work(): Promise<void> {
  tuneEngine();
  return Lifetime.run(async (lifetime) => {
    const installation = await openInstallation(process.env, lifetime);
    const worker = await startWorker(installation.config);
    lifetime.defer(() => worker.close());
    print('The Carryover worker is running.');
    await installation.untilStopped();
  });
}
