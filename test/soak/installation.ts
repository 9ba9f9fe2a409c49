import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { openCluster, type Cluster } from '#libs/cluster';
import { migrate } from '#libs/platform';
import { freePort, Machine, type Running } from '../support/machine.js';
import { freeze } from '../support/postgres-signals.js';

export const PROCESSES = ['api-1', 'api-2', 'worker-1', 'worker-2'];

/** Two API and two worker processes, with a Postgres that syncs to disk and a Redis, all of its own. */
export class Installation {
  readonly urls: string[] = [];
  /** The processes that ended although nobody killed them. */
  readonly deaths: string[] = [];
  cluster!: Cluster;
  redis!: Redis;
  private readonly machine = new Machine();
  private readonly running = new Map<string, Running>();

  constructor(private readonly logFolder: string) {}

  async start(redisProgram: string) {
    const redisPort = await freePort();
    this.urls.push(`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`);
    this.machine.spawn([redisProgram, '--port', redisPort, '--bind', '127.0.0.1', '--save', '']);
    await this.startPostgres();
    await migrate(this.cluster.url);
    Object.assign(this.machine.env, {
      DATABASE_URL: this.cluster.url,
      REDIS_URL: `redis://127.0.0.1:${redisPort}`,
      CARRYOVER_LOG_LEVEL: 'warn',
    });
    this.redis = new Redis(this.machine.env.REDIS_URL!).on('error', () => undefined);
    await Promise.all(PROCESSES.map((name) => this.startProcess(name)));
  }

  async stop() {
    this.running.clear();
    this.redis?.disconnect();
    await this.machine.dispose();
  }

  async startProcess(name: string) {
    const url = name.startsWith('api') && this.urls[PROCESSES.indexOf(name)];
    const running = this.machine.start(...(url ? ['serve', '--no-worker', '--port', new URL(url).port] : ['worker']));
    this.running.set(name, running);
    running.child.stderr!.on('data', (text) => appendFileSync(join(this.logFolder, `${name}.log`), text));
    running.child.once('exit', () => this.running.get(name) === running && this.deaths.push(name));
    await running.untilPrinted(/running/);
  }

  async kill(name: string) {
    const running = this.running.get(name)!;
    this.running.delete(name);
    await running.stop('SIGKILL');
  }

  signal(name: string, signal: 'SIGSTOP' | 'SIGCONT') {
    this.running.get(name)!.child.kill(signal);
  }

  async startPostgres() {
    this.cluster = await openCluster({ home: this.machine.home, env: this.machine.env });
  }

  postmaster() {
    return this.machine.postgres()!.pid;
  }

  freezePostgres() {
    return freeze(this.postmaster());
  }
}
