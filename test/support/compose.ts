// Runs docker-compose.yml as plain processes. Commands, variables and files are those of the deployment: only addresses
// and paths are changed.
import { randomBytes, randomInt } from 'node:crypto';
import { chmodSync, copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openCluster, type Cluster } from '#libs/cluster';
import { selfSigned } from './certificate.js';
import { query } from './database.js';
import { startDns } from './dns.js';
import { CHECKOUT, freePort, isListening, Machine, type Running } from './machine.js';
import { until } from './until.js';

const secret = () => randomBytes(32).toString('hex');

export const dotEnv = () => ({
  POSTGRES_PASSWORD: secret(),
  CARRYOVER_DATABASE_PASSWORD: secret(),
  CARRYOVER_SECRET_KEY: secret(),
  CARRYOVER_PUBLIC_URL: 'https://carryover.example',
});

/** On a copy, so that a developer's own .env and carryover.env are not read. */
export function composeConfig(program: string, variables: Record<string, string | undefined>, machine = new Machine()) {
  copyFileSync(join(CHECKOUT, 'docker-compose.yml'), join(machine.folder, 'docker-compose.yml'));
  return machine.spawn([program, 'config', '--format', 'json'], variables).ended;
}

/** What follows the Dockerfile's last instruction of this name. */
export function instruction(name: string) {
  const lines = readFileSync(join(CHECKOUT, 'Dockerfile'), 'utf8').replaceAll('\\\n', '').split('\n');
  return lines.findLast((line) => line.startsWith(`${name} `))!.slice(name.length + 1);
}

function swap(text: string, from: string, to: string) {
  if (!text.includes(from)) throw new Error(`There is no "${from}" to replace.`);
  return text.replace(from, to);
}

export interface Replica {
  address: string;
  url: string;
  running: Running;
}

export interface Worker {
  address: string;
  running: Running;
}

export class Stack {
  /** nginx's. */
  url!: string;
  /** nginx's with TLS, and the file that a client must trust. */
  tls!: { url: string; authority: string };
  superuserUrl!: string;
  readonly replicas = new Set<Replica>();
  readonly workers: Worker[] = [];
  readonly machine = new Machine();
  private services;
  private cluster?: Cluster;
  private dns?: Awaited<ReturnType<typeof startDns>>;
  private readonly ports = { api: '', metrics: '', redis: '', nginx: '', tls: '' };
  private readonly network = `127.${randomInt(1, 255)}.${randomInt(255)}`;
  private hosts = 0;

  constructor(private readonly programs: { compose: string; nginx: string; redis: string; postgres: string }) {}

  async up() {
    const { stdout, stderr, code } = await composeConfig(this.programs.compose, dotEnv(), this.machine);
    if (code !== 0) throw new Error(stderr);
    this.services = JSON.parse(stdout).services;
    for (const name of Object.keys(this.ports)) this.ports[name] = await freePort();
    this.url = `http://127.0.0.1:${this.ports.nginx}`;

    await Promise.all([this.startPostgres(), this.startRedis()]);
    const migration = await this.start('migrate').ended;
    if (migration.code !== 0) throw new Error(migration.stderr);
    const times = (service: string, start: () => unknown) =>
      Array.from({ length: this.services[service].scale }, start);
    await Promise.all([
      ...times('api', () => this.addReplica()),
      ...times('worker', async () => this.workers.push(await this.addWorker())),
    ]);
    await this.startNginx();
  }

  async down() {
    this.dns?.close();
    await this.machine.dispose();
    await this.cluster?.close();
  }

  /** As in Docker, its name leads to it from its start to its end, whether or not it listens. */
  async addReplica(changes = {}) {
    const address = this.newAddress();
    const running = this.start('api', undefined, { CARRYOVER_HOST: address, ...changes });
    const replica = { address, url: `http://${address}:${this.ports.api}`, running };
    this.replicas.add(replica);
    void running.ended.then(() => this.replicas.delete(replica));
    await running.url();
    return replica;
  }

  async addWorker(changes = {}): Promise<Worker> {
    const address = this.newAddress();
    const running = this.start('worker', undefined, { CARRYOVER_HOST: address, ...changes });
    await running.untilPrinted(/worker is running/);
    return { address, running };
  }

  /** By the service's own check or, if it has none, the image's. */
  async isHealthy(service: string, { address }: Replica | Worker) {
    const [program, flag, script] =
      this.services[service].healthcheck?.test.slice(1) ?? JSON.parse(/CMD (.*)/.exec(instruction('HEALTHCHECK'))![1]);
    const check = this.machine.spawn([program, flag, swap(script, '127.0.0.1', address)], this.variablesOf(service));
    return (await check.ended).code === 0;
  }

  async scrape({ address }: Replica | Worker) {
    return (await fetch(`http://${address}:${this.ports.metrics}/metrics`)).text();
  }

  /** `docker compose exec api carryover admin … --json` */
  async admin(...args: string[]) {
    const { code, stdout, stderr } = await this.start('api', ['admin', ...args, '--json']).ended;
    if (code !== 0) throw new Error(stdout + stderr);
    return JSON.parse(stdout);
  }

  start(service: string, command: string[] = this.services[service].command, changes = {}) {
    return this.machine.spawn([...this.machine.command, ...command], { ...this.variablesOf(service), ...changes });
  }

  private newAddress() {
    return `${this.network}.${++this.hosts}`;
  }

  private variablesOf(service: string) {
    const ofImage = instruction('ENV').split(' ');
    const { environment } = this.services[service];
    return {
      ...Object.fromEntries(ofImage.map((pair) => pair.split('='))),
      ...environment,
      DATABASE_URL: swap(environment.DATABASE_URL, 'postgres:5432', new URL(this.superuserUrl).host),
      REDIS_URL: swap(environment.REDIS_URL, 'redis:6379', `127.0.0.1:${this.ports.redis}`),
      CARRYOVER_TRUSTED_PROXIES: swap(environment.CARRYOVER_TRUSTED_PROXIES, '172.16.0.0/12', '127.0.0.1'),
      CARRYOVER_HOST: '127.0.0.1',
      CARRYOVER_PORT: this.ports.api,
      CARRYOVER_METRICS_PORT: swap(environment.CARRYOVER_METRICS_PORT, '9464', this.ports.metrics),
      // No folder can be made here, as on a read-only disk.
      CARRYOVER_HOME: '/dev/null/carryover',
    };
  }

  private mounted(service: string) {
    const { source } = this.services[service].volumes.find(({ type }) => type === 'bind');
    return join(CHECKOUT, source.slice(source.lastIndexOf('/deploy/')));
  }

  private async startPostgres() {
    const { command, environment } = this.services.postgres;
    const settings = Object.fromEntries(command.filter((word) => word.includes('=')).map((word) => word.split('=')));
    const env = { CARRYOVER_PG_BIN: this.programs.postgres };
    this.cluster = await openCluster({ home: new Machine().home, env, settings, throwaway: true });
    const { superuserUrl } = this.cluster;
    // The image's cluster starts empty.
    for (const kind of ['DATABASE', 'ROLE']) await query(superuserUrl, `DROP ${kind} carryover`);
    const psql = [join(this.programs.postgres, 'psql'), '-v', 'ON_ERROR_STOP=1', '-f', this.mounted('postgres')];
    const { code, stderr } = await this.machine.spawn([...psql, superuserUrl], environment).ended;
    if (code !== 0) throw new Error(stderr);
    this.superuserUrl = Object.assign(new URL(superuserUrl), { pathname: 'carryover' }).href;
  }

  private async startRedis() {
    const [, ...flags] = this.services.redis.command;
    const redis = this.machine.spawn([
      this.programs.redis,
      ...flags,
      '--bind',
      '127.0.0.1',
      '--port',
      this.ports.redis,
    ]);
    await redis.untilPrinted(/Ready to accept/);
  }

  private async startNginx() {
    this.dns = await startDns(() => [...this.replicas].map(({ address }) => address));
    const { folder } = this.machine;
    // Started by root, its workers run as nobody.
    chmodSync(folder, 0o711);
    const paths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${kind};`);
    const apiPort = /CARRYOVER_PORT=(\d+)/.exec(instruction('ENV'))![1];
    const { key, cert } = selfSigned(folder);
    this.tls = { url: `https://localhost:${this.ports.tls}`, authority: cert };
    const tls = `listen 127.0.0.1:${this.ports.tls} ssl; ssl_certificate "${cert}"; ssl_certificate_key "${key}";`;
    const config = [
      ['server {', `server { ${tls}`],
      ['127.0.0.11', this.dns.address],
      [`listen ${this.services.nginx.ports[0].target}`, `listen 127.0.0.1:${this.ports.nginx}`],
      [`api:${apiPort}`, `api:${this.ports.api}`],
      ['http {', `http { ${paths.join(' ')}`],
    ].reduce((text, [from, to]) => swap(text, from, to), readFileSync(this.mounted('nginx'), 'utf8'));
    writeFileSync(join(folder, 'nginx.conf'), config);
    const flags = ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr', '-g', 'daemon off; pid nginx.pid;'];
    const nginx = this.machine.spawn([this.programs.nginx, ...flags]);
    await until('nginx listens', () => {
      if (nginx.child.exitCode !== null) throw new Error(nginx.stderr);
      return isListening(Number(this.ports.nginx));
    });
  }
}
