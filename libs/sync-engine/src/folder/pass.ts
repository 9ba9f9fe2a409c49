import { setImmediate as breathe } from 'node:timers/promises';
import type { Upload } from '../ledger.js';
import type { Step } from '../plan.js';
import { DeletionGuard, isRemoval } from './deletions.js';
import { attempt } from './errors.js';
import { detectTraits, Names } from './names.js';
import type { SyncOptions } from './options.js';
import type { Report } from './report.js';
import { FILES_PER_TURN } from './scan.js';
import type { Form } from './text-file.js';
import { subjectOf, type Look, type WorkingCopy } from './working-copy.js';

/** Far more than any tangle of moves needs. It ends a pass over files that never stop changing. */
const MOST_ROUNDS = 20;
export const READ_ONLY = 'The store is read-only, so this change stays here.';
const BLOCKED = 'It waits for a memory in its way to be deleted or moved.';
const RESTLESS = 'It kept changing during the sync.';

type LocalStep = Exclude<Step, Upload>;

const isUpload = (step: Step): step is Upload => step.type === 'put' || step.type === 'delete';

/** One sync: it plans and applies until nothing is left that it can do. */
export class Pass {
  /** The folders that were there at the last look. */
  folders: string[] = [];
  /** Paths that are not tried again in this pass, and why. */
  private readonly failures = new Map<string, string>();
  /** Names that the folder cannot hold as it is in this round, and why. */
  private readonly unfit = new Map<string, string>();
  /** Of the files that have been removed to come back: by memory, or by path for one that made way for a memory. */
  private readonly forms = new Map<string, Form>();
  private readonly guard: DeletionGuard;
  private readonly options: SyncOptions;

  constructor(
    private readonly copy: WorkingCopy,
    private readonly report: Report,
    private readonly signal?: AbortSignal,
  ) {
    this.guard = new DeletionGuard(copy);
    this.options = copy.options;
  }

  async run(): Promise<void> {
    await this.copy.catchUp(this.signal);
    for (let round = 1; ; round++) {
      this.signal?.throwIfAborted();
      const look = await this.copy.look();
      const steps = this.allowed(look);
      if (steps.length === 0 || round > MOST_ROUNDS) return this.conclude(look, steps);

      if (steps.some((step) => this.guard.needsSecondLook(step)))
        await this.guard.waitForSecondLook(steps, this.signal);
      else if (!(await this.guard.ask(steps, this.failures))) await this.take(steps);
    }
  }

  /** Reports what the first plan would do, and changes nothing. */
  async preview(): Promise<void> {
    const { copy, report } = this;
    await copy.catchUp(this.signal);
    const look = await copy.look();
    const steps = this.allowed(look);
    await this.guard.ask(steps, this.failures);
    for (const step of steps) {
      const { path } = subjectOf(step);
      if (this.failures.has(path)) continue;
      if (step.type === 'pull') report.downloaded.push(path);
      else if (step.type === 'delete') report.deleted.push(path);
      else if (isRemoval(step, copy)) report.removed.push(path);
      else if (step.type === 'drop') report.downloaded.push(copy.mirror.find(step.base)?.path ?? path);
      else if (step.type === 'agree') copy.taken(step);
    }
    const unsent = copy.unsent(look).filter((file) => !this.copy.isReadOnly && !look.problems.has(file.path));
    for (const file of unsent) report.uploaded.push(file.path);
    this.conclude(look, [], new Set(report.uploaded));
  }

  private allowed({ steps, places }: Look): Step[] {
    this.unfit.clear();
    if (steps.length === 0) return steps;
    const names = new Names({ ...detectTraits(this.copy.disk.root), ...this.options.fileSystem }, places.keys());
    return steps.flatMap((step): Step | [] => {
      const file = subjectOf(step);
      if (this.failures.has(file.path)) return [];
      if (step.type === 'pull' && !step.base)
        return attempt(file.path, this.unfit, () => names.admit(file.path)) ? step : [];
      if (!isUpload(step)) return step;
      // Once forgotten, the memory is pulled again.
      if (this.copy.isReadOnly) return step.type === 'delete' ? { type: 'forget', base: step.base } : [];
      if (step.type === 'delete' && (this.options.deletions ?? 'on') !== 'on') return [];
      const rejection = this.copy.rejectionOf(file);
      if (rejection) this.failures.set(file.path, rejection);
      return rejection ? [] : step;
    });
  }

  private async take(steps: Step[]): Promise<void> {
    await this.changeFolder(steps.filter((step): step is LocalStep => !isUpload(step)));
    const uploads = steps.filter(isUpload);
    let done = 0;
    for (const batch of this.copy.batchesOf(uploads, this.failures)) {
      await this.copy.send(batch, this.report, this.signal);
      this.options.onProgress?.({ action: 'upload', done: (done += batch.length), total: uploads.length });
    }
    this.copy.save();
    if (uploads.length > 0) await this.copy.catchUp(this.signal);
  }

  private async changeFolder(steps: LocalStep[]): Promise<void> {
    const total = steps.filter(({ type }) => type === 'pull').length;
    let done = 0;
    for (const [index, step] of steps.entries()) {
      if (index % FILES_PER_TURN === 0) await breathe();
      this.signal?.throwIfAborted();
      const text = step.type === 'pull' ? await this.copy.mirror.textOf(step.remote, this.signal) : null;
      attempt(subjectOf(step).path, this.failures, () => {
        if (this.apply(step, text)) this.copy.taken(step);
      });
      if (step.type === 'pull') this.options.onProgress?.({ action: 'download', done: ++done, total });
    }
  }

  /** False if the file has changed since the look, which the next one will see. */
  private apply(step: LocalStep, text: string | null): boolean {
    const { disk } = this.copy;
    if (step.type === 'pull') {
      const { base, remote } = step;
      const form = this.forms.get(remote.id) ?? this.forms.get(remote.path);
      if (text === null || !(base ? disk.replace(base, remote, text) : disk.create(remote, text, form))) return false;
      this.report.downloaded.push(remote.path);
    } else if (step.type === 'drop') {
      const form = disk.remove(step.base);
      if (!form) return false;
      if (isRemoval(step, this.copy)) this.report.removed.push(step.base.path);
      else this.forms.set(step.base.id ?? step.base.path, form);
    }
    return true;
  }

  private conclude(look: Look, untaken: Step[], foreseen = new Set<string>()): void {
    const unsent = this.copy.unsent(look).filter(({ path }) => !foreseen.has(path));
    const reasons = new Map([
      ...unsent.map(({ path }) => [path, this.copy.isReadOnly ? READ_ONLY : BLOCKED] as const),
      ...untaken.map((step) => [subjectOf(step).path, RESTLESS] as const),
      ...this.unfit,
      ...this.failures,
      ...look.problems,
    ]);
    this.report.unsynced = [...reasons].map(([path, reason]) => ({ path, reason }));
    if (this.options.deletions === 'log')
      this.report.withheld = look.steps.flatMap((step) => (step.type === 'delete' ? step.base.path : []));
    this.guard.settle(look.steps);
    this.folders = look.folders;
  }
}
