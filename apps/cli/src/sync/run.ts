import { ApiClient } from '#libs/client';
import { plural } from '#libs/contract';
import { FolderSync, type Report, type StoreServer, type SyncOptions, type Unsynced } from '#libs/sync-engine';
import { InterruptedError, interruptible } from '../interrupt.js';
import { outliveOutput, print, report, type JsonOption } from '../output.js';
import { storeIdOf } from '../stores.js';
import { whoIs } from '../who.js';
import { describeFlush, describeReport } from './describe.js';
import { storeServer } from './store.js';
import { massDeleteQuestion, progressLine } from './terminal.js';
import { keepSyncing } from './watch.js';

const FLUSH_MS = 9000;

interface Options extends JsonOption, Pick<SyncOptions, 'deletions' | 'readOnly'> {
  watch?: boolean;
  dryRun?: boolean;
  allowMassDelete?: boolean;
  allowSecrets?: boolean;
}

function engineOptions(options: Options, signal?: AbortSignal): SyncOptions {
  const { deletions, readOnly, allowMassDelete, allowSecrets } = options;
  const confirm = allowMassDelete ? () => true : massDeleteQuestion(signal);
  return { deletions, readOnly, refuseSecrets: !allowSecrets, confirm, onProgress: progressLine() };
}

/** A watch prints many reports, so in JSON each takes one line. */
function show<Value>(options: Options, value: Value, text: string): void {
  if (options.watch && options.json) print(JSON.stringify(value));
  else report(options, value, () => text);
}

/** Says nothing of a pass that did nothing and left the same files as the one before. */
function showNews(options: Options): (done: Report) => void {
  let before: string | undefined;
  return (done) => {
    const { unsynced, withheld, ...actions } = done;
    const standing = JSON.stringify([unsynced, withheld]);
    if (standing !== before || Object.values(actions).some(({ length }) => length > 0))
      show(options, done, describeReport(done));
    before = standing;
  };
}

function demandAllSynced(unsynced: Unsynced[], conflicts: unknown[]): void {
  const faults = [
    ...(unsynced.length > 0 ? [`${plural(unsynced.length, 'file')} not synced`] : []),
    ...(conflicts.length > 0 ? [`${plural(conflicts.length, 'conflict')} to resolve`] : []),
  ];
  const hasSecrets = unsynced.some(({ reason }) => reason.includes('holds a secret'));
  const advice = hasSecrets ? ' To upload what looks like a secret, add --allow-secrets.' : '';
  if (faults.length > 0) throw new Error(`${faults.join(', and ')}.${advice}`);
}

/** Gives what is left, or nothing if a signal has cut a single sync short. */
async function syncUntilStopped(
  path: string,
  server: StoreServer,
  options: Options,
  signal: AbortSignal,
): Promise<Pick<Report, 'unsynced' | 'conflicts'> | undefined> {
  const folder = FolderSync.open(path, server, engineOptions(options, signal));
  try {
    if (options.watch) await keepSyncing(folder, signal, showNews(options));
    const done = await folder.sync(signal);
    show(options, done, describeReport(done));
    return done;
  } catch (error) {
    if (!signal.aborted) throw error;
    const flushed = await folder.flush(FLUSH_MS);
    show(options, flushed, describeFlush(flushed));
    return options.watch ? { unsynced: flushed.left, conflicts: flushed.conflicts } : undefined;
  } finally {
    folder.close();
  }
}

export async function runSync(store: string, path: string, options: Options): Promise<void> {
  const api = ApiClient.signedIn();
  const server = { ...storeServer(api, await storeIdOf(api, store)), tenantId: (await whoIs(api)).tenant.id };
  if (options.dryRun) {
    const foreseen = await FolderSync.preview(path, server, engineOptions(options));
    show(options, foreseen, describeReport(foreseen, true));
    return demandAllSynced(foreseen.unsynced, []);
  }
  outliveOutput();
  const outcome = await interruptible('Edits may be unsent.', (signal) =>
    syncUntilStopped(path, server, options, signal),
  );
  if (!outcome) throw new InterruptedError('Interrupted. Sync again to finish.');
  demandAllSynced(outcome.unsynced, outcome.conflicts);
}
