import { spawn, type ChildProcess } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { connect, createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { until } from './until.js';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));

type Env = Record<string, string | undefined>;

/** A process that a test started, with all that it has printed so far. */
export class Running {
  stdout = '';
  stderr = '';
  readonly ended: Promise<{ code: number | null; stdout: string; stderr: string }>;
  private over = false;

  constructor(readonly child: ChildProcess) {
    child.stdout?.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    child.stderr?.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    this.ended = once(child, 'close').then(([code]) => {
      this.over = true;
      return { code, stdout: this.stdout, stderr: this.stderr };
    });
  }

  untilPrinted(pattern: RegExp) {
    const look = () => {
      const match = pattern.exec(this.stdout + this.stderr);
      if (!match && this.over) throw new Error(`It ended without printing ${pattern}:\n${this.stdout}${this.stderr}`);
      return match;
    };
    return until(`it prints ${pattern}`, look, 180_000) as Promise<RegExpExecArray>;
  }

  /** Waits until the server listens, and gives its address. */
  async url() {
    return (await this.untilPrinted(/running at (\S+)\n/))[1]!;
  }

  stop(signal: NodeJS.Signals = 'SIGTERM') {
    this.child.kill(signal);
    return this.ended;
  }
}

/** One user's computer: a private home folder with a space in its name, a clean environment, and real processes. */
export class Machine {
  private static readonly all: Machine[] = [];
  private readonly processes: Running[] = [];

  readonly folder = mkdtempSync(join(tmpdir(), 'carryover test-'));
  home = join(this.folder, 'data folder');
  readonly env: Env;
  command = [process.execPath, join(CHECKOUT, 'bin/carryover.js')];

  constructor(
    env: Env = {},
    private readonly user?: { uid: number; gid: number },
  ) {
    if (user) chownSync(this.folder, user.uid, user.gid);
    this.env = {
      PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
      HOME: this.folder,
      GIT_CONFIG_NOSYSTEM: '1',
      CARRYOVER_HOME: this.home,
      CARRYOVER_PG_BIN: process.env.TEST_POSTGRES_BIN,
      CARRYOVER_PORT: '0',
      ...env,
    };
    Machine.all.push(this);
  }

  /** For `afterEach`: ends whatever a test left running, which a failed one may have. */
  static async disposeAll() {
    for (const machine of Machine.all.splice(0).toReversed()) await machine.dispose();
  }

  spawn([program, ...args]: string[], env: Env = {}, stdin: 'ignore' | 'pipe' = 'ignore') {
    const options = { ...this.user, cwd: this.folder, env: { ...this.env, ...env }, detached: true };
    const running = new Running(spawn(program!, args, { ...options, stdio: [stdin, 'pipe', 'pipe'] }));
    this.processes.push(running);
    return running;
  }

  start(...args: string[]) {
    return this.spawn([...this.command, ...args]);
  }

  run(...args: string[]) {
    return this.start(...args).ended;
  }

  /** Runs a command with these bytes on its standard input. */
  pipe(input: string | Buffer, ...args: string[]) {
    const running = this.spawn([...this.command, ...args], {}, 'pipe');
    running.child.stdin!.end(input);
    return running.ended;
  }

  async json(...args: string[]) {
    const { code, stdout, stderr } = await this.run(...args, '--json');
    if (code !== 0) throw new Error(`carryover ${args.join(' ')} ended with ${code}:\n${stderr}`);
    return JSON.parse(stdout);
  }

  signIn() {
    return JSON.parse(readFileSync(join(this.home, 'sign-in.json'), 'utf8'));
  }

  /** The private cluster's process, as its pid file names it. A cluster that stopped in good order has none. */
  postgres() {
    const file = join(this.home, 'postgres/data/postmaster.pid');
    if (!existsSync(file)) return undefined;
    const [pid, , , port] = readFileSync(file, 'utf8').split('\n');
    return { pid: Number(pid), port: Number(port) };
  }

  async dispose() {
    for (const running of this.processes) {
      try {
        if (running.child.stdout?.readable) process.kill(-running.child.pid!, 'SIGKILL');
      } catch {
        // It has ended meanwhile.
      }
    }
    const postgres = this.postgres();
    if (postgres && (await isListening(postgres.port))) {
      process.kill(postgres.pid, 'SIGQUIT');
      await until('Postgres stops', async () => !(await isListening(postgres.port)));
    }
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

export async function isListening(port: number) {
  const socket = connect(port, '127.0.0.1');
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

/** Takes a port, as another program would. */
export async function occupy(port = 0) {
  const server = createServer((socket) => socket.destroy()).listen(port, '127.0.0.1');
  await once(server.unref(), 'listening');
  return { port: (server.address() as AddressInfo).port, release: () => once(server.close(), 'close') };
}

/** Each jest worker has its own hundred, below those that the system gives to whoever asks for port 0. */
const FIRST_PORT = 21_000 + 100 * Number(process.env.JEST_WORKER_ID);
let nextPort = randomInt(100);

/** A port that no other test takes before it is used. */
export async function freePort() {
  for (let tries = 0; tries < 100; tries++) {
    const taken = await occupy(FIRST_PORT + (nextPort++ % 100)).catch(() => undefined);
    if (!taken) continue;
    await taken.release();
    return String(taken.port);
  }
  throw new Error(`The hundred ports from ${FIRST_PORT} are all in use.`);
}

export async function whoAmI({ url, key }: { url: string; key: string }) {
  const response = await fetch(`${url}/v1/me`, { headers: { authorization: `Bearer ${key}` } });
  return { status: response.status, ...((await response.json()) as object) };
}
