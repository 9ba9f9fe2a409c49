import { existsSync } from 'node:fs';
import { mkdir, readFile, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { handOver, postgresAccount } from './account.js';
import { addClaim, liveClaims, withLock, type Claim } from './claims.js';
import { initdb, removeDrafts, SUPERUSER } from './initdb.js';
import { installPostgres, type InstallOptions } from './install.js';
import { ensureOwner, OWNER } from './owner.js';
import { HOST, Postmaster, type Running } from './postmaster.js';
import { findPrograms, type Programs } from './programs.js';
import { newRecord, readRecord, saveRecord } from './record.js';

const WATCH_MS = 1000;
const SETTINGS = { max_connections: '200', timezone: 'UTC', log_timezone: 'UTC', log_checkpoints: 'off' };
const THROWAWAY_SETTINGS = { fsync: 'off', synchronous_commit: 'off', full_page_writes: 'off' };

export interface ClusterOptions extends Omit<InstallOptions, 'installFolder' | 'major'> {
  /** The data folder. The cluster lives in `postgres/` inside it, and programs that we install in `programs/`. */
  home: string;
  /** Postgres settings, which apply if this call is the one that starts it. */
  settings?: Record<string, string>;
  /** Trades surviving a power cut for speed. */
  throwaway?: boolean;
}

export interface Cluster {
  /** For the application: the owner of its database, who may create roles and is no superuser. */
  readonly url: string;
  readonly superuserUrl: string;
  /** Starts Postgres again whenever it dies, until the options' signal aborts. Rejects if it cannot. */
  keepRunning(): Promise<void>;
  /** Stops Postgres, unless another process still uses it. */
  close(): Promise<void>;
}

const urlOf = (user: string, password: string, port: number): string =>
  `postgresql://${user}:${encodeURIComponent(password)}@${HOST}:${port}/${user}?sslmode=disable`;

/** Each process that uses the cluster holds a claim on it. The first one in starts it and the last one out stops it. */
class PrivateCluster {
  private readonly folder: string;
  private readonly data: string;
  private readonly recordFile: string;
  private readonly postmaster: Postmaster;

  constructor(private readonly options: ClusterOptions) {
    this.folder = resolve(options.home, 'postgres');
    this.data = join(this.folder, 'data');
    this.recordFile = join(this.folder, 'cluster.json');
    this.postmaster = new Postmaster(this.data, join(this.folder, 'postgres.log'));
  }

  async open(): Promise<Cluster> {
    await this.prepareFolder();
    const claim = await addClaim(join(this.folder, 'users'));
    try {
      const { port, ...urls } = await this.locked(() => this.connect(), this.options.signal);
      return { ...urls, keepRunning: () => this.keepRunning(port), close: () => this.leave(claim) };
    } catch (error) {
      await this.leave(claim);
      throw error;
    }
  }

  private locked<Result>(work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    return withLock(join(this.folder, 'lock'), work, signal);
  }

  private async prepareFolder(): Promise<void> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    const { uid } = await stat(this.folder);
    // Root could go on, but would leave files behind that the owner cannot open.
    if (uid !== process.getuid?.() && uid !== postgresAccount()?.uid) {
      throw new Error(`${this.folder} belongs to another user (uid ${uid}). Run Carryover as that user.`);
    }
  }

  private async connect(): Promise<{ port: number; url: string; superuserUrl: string }> {
    await removeDrafts(this.folder);
    if (!existsSync(this.data)) await this.create();
    const record = await readRecord(this.recordFile);
    const { port } = (await this.postmaster.settled(this.options.signal)) ?? (await this.start(record.port));
    if (port !== record.port) await saveRecord(this.recordFile, { ...record, port });
    const superuserUrl = urlOf(SUPERUSER, record.superuser_password, port);
    await ensureOwner(superuserUrl, record.owner_password);
    return { port, url: urlOf(OWNER, record.owner_password, port), superuserUrl };
  }

  private async programs(major?: number): Promise<Programs> {
    const search = { ...this.options, installFolder: resolve(this.options.home, 'programs'), major };
    return findPrograms(search) ?? (await installPostgres(search));
  }

  private async create(): Promise<void> {
    // Only a cluster that has run has a port. Its data may be on a disk that is not mounted, and needs these passwords.
    if (existsSync(this.recordFile) && (await readRecord(this.recordFile)).port !== undefined) {
      throw new Error(`${this.data} is missing. Put it back or, to start with no data, delete ${this.folder}.`);
    }
    const programs = await this.programs();
    this.options.report?.(`Making a private Postgres ${programs.major} cluster in ${this.folder}`);
    // The passwords first: data without them could not be opened.
    const record = newRecord();
    await saveRecord(this.recordFile, record);
    await initdb({ programs, data: this.data, password: record.superuser_password, durable: !this.options.throwaway });
  }

  private async start(preferredPort: number | undefined): Promise<Running> {
    const { settings, throwaway, signal } = this.options;
    const programs = await this.programs(Number(await readFile(join(this.data, 'PG_VERSION'), 'utf8')));
    await handOver(this.data);
    return this.postmaster.start({
      programs,
      preferredPort,
      settings: { ...SETTINGS, ...(throwaway && THROWAWAY_SETTINGS), ...settings },
      signal,
    });
  }

  private async keepRunning(port: number): Promise<void> {
    const { signal, report } = this.options;
    while (await sleep(WATCH_MS, true, { signal }).catch(() => false)) {
      let running = await this.postmaster.find();
      if (!running) {
        report?.('Postgres has stopped. Starting it again.');
        running = await this.locked(async () => (await this.postmaster.find()) ?? this.start(port), signal);
      }
      if (running.port !== port) throw new Error(`Postgres lost its port, ${port}, to another program. Start again.`);
    }
  }

  private async leave(claim: Claim): Promise<void> {
    await claim.release();
    const unused = async (): Promise<boolean> => (await liveClaims(join(this.folder, 'users'))).length === 0;
    // Looking before locking spares the wait for a process that is starting up, which will stop the cluster in its turn.
    if (!(await unused())) return;
    await this.locked(async () => {
      if (await unused()) await this.postmaster.stop();
    });
  }
}

/** Opens the private cluster of a data folder: makes it, starts it or joins it, as need be. */
export function openCluster(options: ClusterOptions): Promise<Cluster> {
  return new PrivateCluster(options).open();
}
