import { setTimeout as sleep } from 'node:timers/promises';
import { isRunning } from '../support/processes.js';
import { until } from '../support/until.js';
import { PROCESSES, type Installation } from './installation.js';
import type { Load } from './load.js';

/** A Lehmer generator: numbers from 0 up to 1, the same for the same seed. */
export function seeded(seed: number) {
  let state = (Math.imul(seed, 0x9e3779b1) >>> 1) % 0x7ffffffe || 1;
  return () => (state = (state * 48_271) % 0x7fffffff) / 0x7fffffff;
}

type Fault = (installation: Installation, load: Load, pauseMs: number) => Promise<unknown>;

const kill =
  (name: string): Fault =>
  async (installation) => {
    await installation.kill(name);
    await installation.startProcess(name);
  };

const pause =
  (name: string): Fault =>
  async (installation, _, pauseMs) => {
    installation.signal(name, 'SIGSTOP');
    await sleep(pauseMs);
    installation.signal(name, 'SIGCONT');
  };

export const FAULTS: Record<string, Fault> = {
  ...Object.fromEntries(PROCESSES.map((name) => [`kill ${name}`, kill(name)])),
  ...Object.fromEntries(PROCESSES.map((name) => [`pause ${name}`, pause(name)])),
  'restart Postgres': async (installation) => {
    await installation.cluster.close();
    await installation.startPostgres();
  },
  'kill Postgres': async (installation) => {
    const pid = installation.postmaster();
    installation.freezePostgres()('SIGKILL');
    await until('Postgres is dead', () => !isRunning(pid));
    // It is down already. This gives up the claim on it.
    await installation.cluster.close();
    await installation.startPostgres();
  },
  'pause Postgres': async (installation, _, pauseMs) => {
    const signal = installation.freezePostgres();
    await sleep(pauseMs);
    signal('SIGCONT');
  },
  'empty Redis': (installation) => installation.redis.flushall(),
  'cut streams': async (_, load) => load.cutStreams(),
};

/** Every fault once, in an order and with pauses that the seed decides. */
export function roundOf(random: () => number, longestPauseMs: number) {
  // Cubed, so that most pauses are short and some outlast a lease.
  return Object.keys(FAULTS)
    .map((name) => ({ name, rank: random(), pauseMs: Math.round(500 + random() ** 3 * longestPauseMs) }))
    .toSorted((one, other) => one.rank - other.rank);
}
