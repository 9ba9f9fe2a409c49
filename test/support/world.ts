import { spawn, type ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll } from '@jest/globals';
import { openAdmin, type Admin } from '#libs/admin';
import { Clock, loadConfig, lockKey, Log, migrate, type LockName } from '#libs/platform';
import { startApi, type RunningApi } from '../../apps/api/src/index.js';
import { Caller } from './caller.js';
import { createDatabase, queryOften, type TestDatabase } from './database.js';
import { Gate } from './gate.js';
import { until } from './until.js';

const ROOT = new URL('../..', import.meta.url);

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

async function kill(child: ChildProcess, scratch: string) {
  if (child.kill('SIGKILL')) await once(child, 'exit');
  rmSync(scratch, { recursive: true, force: true });
}

class MovableClock extends Clock {
  private offset = 0;

  override now() {
    return new Date(Date.now() + this.offset);
  }

  advance(milliseconds: number) {
    this.offset += milliseconds;
  }
}

export class Member extends Caller {
  constructor(
    url: string,
    override readonly key: string,
    readonly about: { id: string; email: string; tenant: string; tenantId: string; workspaceId: string; keyId: string },
  ) {
    super(url, key);
  }

  /** The same member, calling another server of the same installation. */
  via(server: { url: string }) {
    return new Member(server.url, this.key, this.about);
  }
}

/** One installation: a database of its own, and a real server with its worker. Each test makes its own tenant. */
export class World {
  readonly clock = new MovableClock();
  /** The lines that the servers have logged. */
  readonly logs: string[] = [];
  database!: TestDatabase;
  admin!: Admin;
  url!: string;
  private readonly log = new Log('info', { write: (line) => this.record(line) });
  private readonly servers = new Set<RunningApi>();

  constructor(private readonly options: { env?: NodeJS.ProcessEnv; worker?: boolean } = {}) {}

  async start(serverUrl?: string) {
    this.database = await createDatabase(serverUrl);
    await migrate(this.database.url);
    this.admin = await openAdmin(this.config(), { clock: this.clock, log: this.log });
    ({ url: this.url } = await this.startServer({ worker: this.options.worker ?? true }));
    return this;
  }

  async stop() {
    await Promise.all([...this.servers].map((server) => server.close()));
    await this.admin?.close();
  }

  config(env: NodeJS.ProcessEnv = {}) {
    return loadConfig({
      DATABASE_URL: this.database.url,
      CARRYOVER_PORT: '0',
      CARRYOVER_SIGN_INS_PER_MINUTE: '100000',
      // So that only the tests that search sessions pay for indexing them.
      CARRYOVER_INDEX_DELAY: '3000d',
      ...this.options.env,
      ...env,
    });
  }

  /** One more server on the same database. */
  async startServer({ worker = false, env = {} as NodeJS.ProcessEnv } = {}) {
    const server = await startApi(this.config(env), { worker, clock: this.clock, log: this.log });
    this.servers.add(server);
    return { url: server.url, close: async () => this.servers.delete(server) && (await server.close()) };
  }

  /** One more, as a process of its own. Its clock cannot be moved. */
  async startProcess({ worker = false } = {}) {
    const scratch = mkdtempSync(join(tmpdir(), 'carryover-process-'));
    const script = `
      const [{ startApi }, { loadConfig }] = await Promise.all([import('./dist/apps/api/src/index.js'), import('#libs/platform')]);
      process.send((await startApi(loadConfig(process.env), { worker: ${worker} })).url);
      process.on('disconnect', () => process.exit());`;
    const child = spawn(process.execPath, ['--input-type=module', '-e', script], {
      cwd: ROOT,
      env: this.processEnv(scratch),
      stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
    });
    const [url] = await once(child, 'message');
    return { url, close: () => kill(child, scratch) };
  }

  /** `carryover worker`. Closing it kills it. */
  startWorkerProcess() {
    const home = mkdtempSync(join(tmpdir(), 'carryover-worker-'));
    const child = spawn(process.execPath, ['bin/carryover.js', 'worker'], {
      cwd: ROOT,
      env: { ...this.processEnv(home), HOME: home, CARRYOVER_HOME: home },
      stdio: ['ignore', 'ignore', 'inherit'],
    });
    return { close: () => kill(child, home) };
  }

  private processEnv(scratch: string) {
    return {
      PATH: process.env.PATH,
      TMPDIR: scratch,
      ...this.options.env,
      DATABASE_URL: this.database.url,
      CARRYOVER_PORT: '0',
      CARRYOVER_LOG_LEVEL: process.env.TEST_LOG ? 'info' : 'silent',
    };
  }

  /** A member of a new tenant or, with `beside`, of that member's. */
  async newMember({ role = 'member', beside }: { role?: string; beside?: Member } = {}) {
    const name = randomBytes(4).toString('hex');
    const tenant = beside?.about.tenant ?? (await this.admin.createTenant(`team-${name}`)).slug;
    const key = await this.admin.createKey({ tenant, user: `${role}-${name}@team.example`, role });
    return new Member(this.url, key.key, {
      id: key.member_id,
      email: key.email,
      keyId: key.id,
      tenant,
      tenantId: key.tenant_id,
      workspaceId: key.workspace_id,
    });
  }

  /** As the superuser, who sees every tenant. */
  sql(text: string, ...values: unknown[]) {
    return queryOften(this.database.superuserUrl, text, values);
  }

  /** Every row of every table, as text. */
  async dump({ except = [] as string[] } = {}) {
    const tables = await this.sql(
      `SELECT format('%I.%I', schemaname, relname) AS name FROM pg_stat_user_tables WHERE relname <> ALL ($1)`,
      except,
    );
    const rows = await this.sql(tables.map(({ name }) => `SELECT t::text AS row FROM ${name} t`).join(' UNION ALL '));
    return rows.map(({ row }) => row).join('\n');
  }

  hold(statement: string, ...values: unknown[]) {
    return Gate.hold(this.database.superuserUrl, statement, values);
  }

  holdRow(table: string, id: string) {
    return this.hold(`SELECT FROM ${table} WHERE id = $1 FOR UPDATE`, id);
  }

  holdLock(member: Member, name: LockName, subject: string) {
    const key = lockKey(name, member.about.tenantId, subject);
    return this.hold('SELECT pg_advisory_xact_lock($1)', key);
  }

  /** Moves the clock, and waits until the worker has done all that fell due in the member's tenant. */
  async pass(milliseconds: number, member: Member) {
    this.clock.advance(milliseconds);
    const owed = 'SELECT FROM outbox WHERE tenant_id = $1 AND (due_at <= $2 OR attempts > 0)';
    await until(
      'the due jobs are done',
      async () => !(await this.sql(owed, member.about.tenantId, this.clock.now()))[0],
    );
  }

  private record(line: string) {
    this.logs.push(line);
    if (process.env.TEST_LOG) process.stderr.write(line);
  }
}

/** A world for the tests of the enclosing file or `describe`. */
export function useWorld(options?: ConstructorParameters<typeof World>[0]) {
  const world = new World(options);
  beforeAll(() => world.start());
  afterAll(() => world.stop());
  return world;
}
