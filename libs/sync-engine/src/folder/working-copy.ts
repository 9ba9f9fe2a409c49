import { LIMITS, type BatchResult, type BatchWrite } from '#libs/contract';
import { Ledger, writeOf, type Upload } from '../ledger.js';
import { plan, type Local, type Remote, type Step } from '../plan.js';
import { Disk } from './disk.js';
import { reasonOf } from './errors.js';
import type { FolderLock } from './lock.js';
import { Mirror } from './mirror.js';
import type { SyncOptions } from './options.js';
import type { Report } from './report.js';
import type { Scan } from './scan.js';
import type { StoreServer } from './server.js';
import { StatCache } from './stat-cache.js';
import { writeState, type State } from './state.js';

/** A rejection may pass, as when a quota is raised. */
const RETRY_REJECTED_MS = 10 * 60_000;
/** Leaves room for one more write, however its text is escaped. */
const BATCH_BYTES = LIMITS.bodyBytes / 2;

export interface Parcel {
  step: Upload;
  write: BatchWrite;
}

export interface Look extends Scan {
  steps: Step[];
}

/** A folder with all that is known of it and of its store. With no lock it is only looked at. */
export class WorkingCopy {
  readonly disk: Disk;
  readonly mirror: Mirror;
  readonly ledger: Ledger;
  private readonly cache: StatCache;
  private readonly owner: Pick<State, 'format' | 'url' | 'storeId' | 'tenantId'>;
  private readonly rejections = new Map<string, { sha: string; reason: string; until: number }>();
  private refusedPaths: ReadonlySet<string>;
  private hasChanged = false;

  constructor(
    root: string,
    readonly server: StoreServer,
    state: State,
    readonly options: SyncOptions,
    private readonly lock?: FolderLock,
  ) {
    this.owner = { format: state.format, url: state.url, storeId: state.storeId, tenantId: state.tenantId };
    this.cache = new StatCache(state.files);
    this.disk = new Disk(root, this.cache);
    this.mirror = new Mirror(server, state);
    this.ledger = new Ledger(state.base);
    this.refusedPaths = new Set(state.refused);
  }

  get isReadOnly(): boolean {
    return this.options.readOnly === true || this.mirror.isReadOnly;
  }

  get refused(): ReadonlySet<string> {
    return this.refusedPaths;
  }

  set refused(paths: ReadonlySet<string>) {
    this.hasChanged ||=
      paths.size !== this.refusedPaths.size || [...paths].some((path) => !this.refusedPaths.has(path));
    this.refusedPaths = paths;
  }

  /**
   * After a break in the store's history, a file that differs from its memory may be the last copy of its text. It is
   * sent again or, where that is not allowed, put aside.
   */
  async catchUp(signal?: AbortSignal): Promise<void> {
    if (await this.mirror.catchUp(this.lock ? 'full' : 'basic', signal)) return;
    const doubtful = this.ledger.base.filter((base) => this.mirror.find(base)?.sha !== base.sha);
    if (!this.isReadOnly) return doubtful.forEach((base) => this.ledger.doubt(base));
    if (!this.lock) return;
    await this.look();
    for (const base of doubtful) {
      const file = this.disk.read(base);
      if (file) this.disk.keep(base, file.text);
    }
  }

  /** Plans against the store as it was last seen, unless given another `remote`. */
  async look(remote: Remote[] = this.mirror.remote): Promise<Look> {
    this.lock?.demandHeld();
    const scan = await this.disk.scan((path) => this.ledger.find(path) !== undefined);
    this.lock?.demandHeld();
    for (const file of scan.local) if (this.cache.torn.delete(file.path)) this.disown(file);
    return { ...scan, steps: plan({ base: this.ledger.base, local: scan.local, remote, held: scan.held }) };
  }

  /** The files whose text, or path, the server has not been given. */
  unsent({ local }: Scan): Local[] {
    return local.filter(({ path, sha }) => this.ledger.find(path)?.sha !== sha);
  }

  rejectionOf({ path, sha }: Local): string | undefined {
    const rejection = this.rejections.get(path);
    return rejection?.sha === sha && rejection.until > Date.now() ? rejection.reason : undefined;
  }

  taken(step: Exclude<Step, Upload>): void {
    this.ledger.taken(step);
    this.hasChanged = true;
  }

  /** Reads each batch's files only when it is reached. One that has changed meanwhile is left for the next look. */
  *batchesOf(steps: Upload[], failures: Map<string, string>): Generator<Parcel[]> {
    let [batch, bytes]: [Parcel[], number] = [[], 0];
    for (const step of steps) {
      const text = step.type === 'put' ? this.textOf(step.local, failures) : '';
      if (text === undefined) continue;
      const write = writeOf(step, text);
      if (write.op === 'put' && this.options.refuseSecrets) write.refuse_secrets = true;
      batch.push({ step, write });
      bytes += Buffer.byteLength(JSON.stringify(write));
      if (batch.length < LIMITS.writesPerBatch && bytes < BATCH_BYTES) continue;
      yield batch;
      [batch, bytes] = [[], 0];
    }
    if (batch.length > 0) yield batch;
  }

  async send(batch: Parcel[], report: Report, signal?: AbortSignal): Promise<void> {
    this.lock?.demandHeld();
    const results = await this.server.write(
      batch.map(({ write }) => write),
      signal,
    );
    this.lock?.demandHeld();
    for (const [index, parcel] of batch.entries()) if (results[index]) this.answered(parcel, results[index], report);
  }

  save({ always = false } = {}): void {
    const { cache, mirror } = this;
    if (!always && !this.hasChanged && !cache.hasChanged && !mirror.hasChanged) return;
    this.lock?.demandHeld();
    const local = { base: this.ledger.base, files: cache.files, refused: [...this.refused] };
    writeState(this.disk.root, { ...this.owner, ...mirror.saved, ...local });
    this.hasChanged = cache.hasChanged = mirror.hasChanged = false;
  }

  /** Makes a file's text count as no edit, so that it is pulled again. */
  private disown({ path, sha }: Local): void {
    const base = this.ledger.find(path);
    if (!base?.id || !base.versionId) return;
    this.taken({ type: 'agree', base, remote: { id: base.id, versionId: base.versionId, path, sha } });
  }

  private textOf(file: Local, failures: Map<string, string>): string | undefined {
    try {
      return this.disk.read(file)?.text;
    } catch (error) {
      failures.set(file.path, reasonOf(error));
      return undefined;
    }
  }

  private answered({ step, write }: Parcel, result: BatchResult, report: Report): void {
    const { status, memory, error } = result;
    const file = subjectOf(step);
    const { path, sha } = file;
    if (status === 'rejected') {
      const reason = `The server rejected it: ${error?.message}`;
      this.rejections.set(path, { sha, reason, until: Date.now() + RETRY_REJECTED_MS });
    } else if (write.op === 'delete') {
      if (status === 'deleted') report.deleted.push(path);
    } else if (status === 'conflict') {
      report.conflicts.push({ path, id: result.conflict_id, copy: this.disk.keep(file, write.content) });
    } else {
      report[status === 'merged' ? 'merged' : 'uploaded'].push(path);
    }
    if (memory && (status === 'created' || status === 'modified')) this.mirror.expect(memory.id);
    this.ledger.answered(step, result);
    this.hasChanged = true;
  }
}

/** The file that a step is about. */
export function subjectOf(step: Step): Local {
  if (step.type === 'put') return step.local;
  return 'remote' in step ? step.remote : step.base;
}
