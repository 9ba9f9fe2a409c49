import { once } from 'node:events';
import { open, readFile, rename, rm, stat } from 'node:fs/promises';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { launch } from './account.js';
import { hasCode, readIfPresent } from './files.js';
import { commandLine } from './processes.js';
import type { Programs } from './programs.js';

export const HOST = '127.0.0.1';

const POLL_MS = 25;
const MARKER_PREFIX = 'cluster_name=carryover-';
const RETRY_FOR_MS = 10_000;
/** Someone took the port after we chose it, or the children of a killed postmaster have not all left yet. */
const PASSING_FAILURE = /Address already in use|shared memory block .* is still in use/;

export interface Running {
  readonly pid: number;
  readonly port: number;
  readonly ready: boolean;
}

export interface Start {
  programs: Programs;
  preferredPort: number | undefined;
  settings: Record<string, string>;
  signal: AbortSignal | undefined;
}

/** Listens for a moment to learn whether the port is free. Port 0 asks for any. */
async function freePort(port = 0): Promise<number> {
  const server = createServer().listen(port, HOST);
  try {
    await once(server, 'listening');
    return (server.address() as AddressInfo).port;
  } catch (error) {
    if (port === 0) throw error;
    return await freePort();
  } finally {
    await new Promise((resolve) => server.close(resolve));
  }
}

/** Postgres's main process for one data directory, whichever process started it. */
export class Postmaster {
  private readonly pidFile: string;

  constructor(
    private readonly data: string,
    private readonly log: string,
  ) {
    this.pidFile = join(data, 'postmaster.pid');
  }

  /** The process that the pid file names, if it really is this directory's postmaster. */
  async find(): Promise<Running | undefined> {
    const [pid, , , port, , , , status] = (await readIfPresent(this.pidFile))?.split('\n') ?? [];
    if (!(Number(pid) > 0) || !(await commandLine(Number(pid))).includes(await this.marker())) return undefined;
    return { pid: Number(pid), port: Number(port), ready: status?.trim() === 'ready' };
  }

  /** Waits out a postmaster that is on its way up or down, and returns it if it came up. */
  async settled(signal?: AbortSignal): Promise<Running | undefined> {
    for (;;) {
      const running = await this.find();
      if (!running || running.ready) return running;
      await sleep(POLL_MS, undefined, { signal });
    }
  }

  async start(options: Start): Promise<Running> {
    const giveUpAt = Date.now() + RETRY_FOR_MS;
    for (;;) {
      await this.clearStalePidFile();
      const running = await this.attempt(options);
      if (running) return running;
      const log = (await readFile(this.log, 'utf8')).trim();
      if (!PASSING_FAILURE.test(log) || Date.now() > giveUpAt) {
        throw new Error(`Postgres could not start in ${this.data}:\n${log.split('\n').slice(-8).join('\n')}`);
      }
      await sleep(10 * POLL_MS, undefined, { signal: options.signal });
    }
  }

  /** A fast shutdown: open transactions are rolled back, and what was committed is written out. */
  async stop(): Promise<void> {
    const running = await this.find();
    if (!running) return;
    const marker = await this.marker();
    try {
      process.kill(running.pid, 'SIGINT');
    } catch (error) {
      if (!hasCode(error, 'ESRCH')) throw error;
    }
    while ((await commandLine(running.pid)).includes(marker)) await sleep(POLL_MS);
  }

  /**
   * Goes on the postmaster's command line. It names the directory by inode, since a copy of a running cluster has the
   * same pid file and passwords, and a moved one has another path.
   */
  private async marker(): Promise<string> {
    const { dev, ino } = await stat(this.data, { bigint: true });
    return `${MARKER_PREFIX}${dev}-${ino}`;
  }

  /** Postgres takes any live process with the recorded id for itself. Of a postmaster started by hand, it is the judge. */
  private async clearStalePidFile(): Promise<void> {
    const lastCommand = await readIfPresent(join(this.data, 'postmaster.opts'));
    const startedByHand = lastCommand && !lastCommand.includes(MARKER_PREFIX);
    if (!startedByHand) await rm(this.pidFile, { force: true });
  }

  private async attempt({ programs, preferredPort, settings, signal }: Start): Promise<Running | undefined> {
    const port = await freePort(preferredPort);
    const all = { ...settings, port, listen_addresses: HOST, unix_socket_directories: '' };
    const flags = [await this.marker(), ...Object.entries(all).map(([name, value]) => `${name}=${value}`)];

    await rename(this.log, `${this.log}.previous`).catch(() => undefined);
    const log = await open(this.log, 'a', 0o600);
    const child = launch({
      program: join(programs.bin, 'postgres'),
      folder: this.data,
      output: log.fd,
      args: (folder) => ['-D', folder, ...flags.flatMap((flag) => ['-c', flag])],
    });
    child.unref();
    await once(child, 'spawn').finally(() => log.close());

    // Recovery after a crash takes as long as it takes, so there is no deadline.
    while (child.exitCode === null && child.signalCode === null) {
      const running = await this.find();
      if (running?.ready) return running;
      // Not before it has written its pid file, or `stop` would miss it.
      if (running) signal?.throwIfAborted();
      await sleep(POLL_MS);
    }
    return undefined;
  }
}
