import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { ApiClient, Destinations, flush, Spool, UnreachableError } from '#libs/client';
import { plural } from '#libs/contract';
import { findRecorder } from '#libs/harnesses';
import { interruptible } from '../interrupt.js';
import { type JsonOption, print, report, warn } from '../output.js';
import { confirm } from '../prompt.js';
import { whoIs } from '../who.js';
import { describeOutcome, describePlan, type Outcome } from './describe.js';
import { MemoryImport, type MemoryOptions } from './memories.js';
import { type Planned, planSession, SessionImport } from './sessions.js';
import { findSources } from './sources.js';

export interface ImportOptions extends JsonOption, MemoryOptions {
  yes?: boolean;
  cwd?: string;
}

const GO_ON = 'What was sent is kept. Run the same command to go on.';

async function demandConsent(sessions: Planned[], { url }: ApiClient['signIn'], signal: AbortSignal): Promise<void> {
  const count = sessions.filter(({ leftOut }) => !leftOut).length;
  if (count === 0) return;
  if (!process.stdin.isTTY) throw new Error('There is no terminal to ask at. To send these sessions, add --yes.');
  if (!(await confirm(`Send ${plural(count, 'session')} to ${url}?`, signal))) throw new Error('Nothing was sent.');
}

async function importFrom(
  paths: string[],
  options: ImportOptions,
  scratch: string,
  signal: AbortSignal,
): Promise<Outcome> {
  const { dryRun = false } = options;
  const [spool, api] = [new Spool(), ApiClient.signedIn(process.env, { signal })];
  const destinations = await Destinations.fetch(spool, api, options.cwd);
  const { transcripts, notes, ignored } = await findSources(paths, scratch);
  const plan = async (): Promise<Planned[]> => {
    const planned: Planned[] = [];
    for (const transcript of transcripts) planned.push(await planSession(transcript, destinations));
    return planned;
  };

  const mustAsk = paths.length === 0 && !options.yes && !dryRun;
  if (paths.length === 0 && transcripts.length > 0 && (mustAsk || !options.json)) {
    const found = await plan();
    (options.json ? warn : print)(describePlan(found));
    if (mustAsk) await demandConsent(found, api.signIn, signal);
  }
  // What hooks have recorded goes first, as live work. That may also settle that a session is left out.
  if (!dryRun && transcripts.length > 0) await flush(spool, findRecorder);

  // A tenant's copy has the same sessions and stores, and none of what was imported since it was made.
  const receiptsFolder = join(spool.home, 'imports', encodeURIComponent((await whoIs(api)).tenant.id));
  const setting = { spool, api, scratch, receiptsFolder, signal, dryRun, keepEmpty: paths.length > 0 };
  try {
    const sessions = await new SessionImport(setting, await plan()).run();
    const memories = await new MemoryImport(api, destinations, receiptsFolder, options).run(notes, signal);
    return { dry_run: dryRun, sessions, memories, ignored };
  } catch (error) {
    throw error instanceof UnreachableError ? error.followedBy(GO_ON) : error;
  }
}

export async function runImport(paths: string[], options: ImportOptions): Promise<void> {
  // Nearly all that is read is garbage at once, and by default V8 lets its heap grow fourfold before it collects.
  setFlagsFromString('--heap-growing-percent=30');
  const outcome = await interruptible(GO_ON, async (signal) => {
    const scratch = mkdtempSync(join(tmpdir(), 'carryover-import-'));
    try {
      return await importFrom(paths, options, scratch, signal);
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  });
  report(options, outcome, describeOutcome);

  const failures = [
    ...outcome.ignored.filter(({ failed }) => failed).map(({ path, reason }) => `${path}: ${reason}`),
    ...outcome.sessions.flatMap(({ status, paths: [path], reason }) =>
      status === 'failed' ? `${path}: ${reason}` : [],
    ),
    ...outcome.memories.flatMap(({ status, file, reason }) => (status === 'failed' ? `${file}: ${reason}` : [])),
  ];
  if (failures.length === 1) throw new Error(`Not imported: ${failures[0]}`);
  if (failures.length > 1) throw new Error(`${failures.length} were not imported. The first is ${failures[0]}`);
}
