// The last chance to save a folder's edits: nothing is pulled or deleted, and the time is limited.
import type { Upload } from '../ledger.js';
import { FolderError } from './errors.js';
import { READ_ONLY } from './pass.js';
import { emptyReport, type FlushReport } from './report.js';
import { subjectOf, type Parcel, type WorkingCopy } from './working-copy.js';

/** No request may take more of the time than this. */
const SHARE_PER_REQUEST = 1 / 3;
const SINGLES_AT_ONCE = 8;

export async function flush(copy: WorkingCopy, limitMs: number): Promise<FlushReport> {
  const deadline = Date.now() + limitMs;
  const report = emptyReport();
  const failures = new Map<string, string>();

  async function trySend(batch: Parcel[]): Promise<boolean> {
    const patience = Math.ceil(Math.min(limitMs * SHARE_PER_REQUEST, deadline - Date.now()));
    if (patience <= 0) return false;
    const signal = AbortSignal.timeout(patience);
    try {
      await copy.send(batch, report, signal);
      return true;
    } catch (error) {
      if (error instanceof FolderError) throw error;
      const reason = signal.aborted ? 'The server did not answer in time.' : (error as Error).message;
      for (const { step } of batch) failures.set(subjectOf(step).path, reason);
      return false;
    }
  }

  /** The files of a batch that failed go again one by one, so that only the one at fault is left. */
  async function sendAll(steps: Upload[]): Promise<void> {
    const singles: Parcel[] = [];
    for (const batch of copy.batchesOf(steps, failures)) {
      if (Date.now() >= deadline) return;
      if (!(await trySend(batch))) singles.push(...batch);
    }
    const queue = singles.values();
    const work = async (): Promise<void> => {
      for (const parcel of queue) await trySend([parcel]);
    };
    await Promise.all(Array.from({ length: SINGLES_AT_ONCE }, work));
  }

  // Against an empty store, the plan has a put for each file that has changed, and waits for no deletion.
  const first = await copy.look([]);
  const changed = copy.unsent(first);
  const tried = new Set<string>();
  for (let look = first; !copy.isReadOnly && Date.now() < deadline; look = await copy.look([])) {
    const puts = look.steps.filter((step) => step.type === 'put').filter(({ local }) => !tried.has(local.path));
    if (puts.length === 0) break;
    for (const { local } of puts) tried.add(local.path);
    await sendAll(puts);
  }

  const otherwise = copy.isReadOnly ? READ_ONLY : 'It was not sent in time.';
  const left = [
    ...copy
      .unsent(first)
      .map((file) => ({ path: file.path, reason: copy.rejectionOf(file) ?? failures.get(file.path) ?? otherwise })),
    ...[...first.problems].map(([path, reason]) => ({ path, reason })),
  ];
  return { total: changed.length + first.problems.size, left, conflicts: report.conflicts };
}
