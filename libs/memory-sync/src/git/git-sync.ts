import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import type { GitSettings } from '#libs/contract';
import { Clock } from '#libs/platform';
import { fitsWindows, Ledger, type Base } from '#libs/sync-engine';
import type { LinkRun } from '../link-run.js';
import { failureOf, LinkError } from '../link.js';
import { composeCommits } from './commits.js';
import { Git } from './git.js';
import { isUnfitForGit, Repository, type Contents } from './repository.js';
import { Transports, type Transport } from './transport.js';

const REJECTIONS = 5;
/** Of a store that never stops changing, the rest is left for the next run. */
const PUSHES = 4;
const COPY_KEPT_MS = 2 * 3_600_000;

/** The base that goes with a commit. */
interface Mark {
  commit?: string;
  base: Base[];
}

/** A file that was renamed and can no longer be read, and the path at which its memory waits for it. */
interface Stray {
  path: string;
  origin: string;
}

interface State extends Mark {
  /** Written before a push. If the branch turns out to have its commit, the push happened, and it replaces the mark. */
  pushing?: Required<Mark>;
  /** The mark holds all that there was to do. */
  isSettled?: boolean;
  knownHosts?: string;
  strays?: Stray[];
}

/** Two-way, with the branch's folder as the planner's local side. The worker's copy is only a cache. */
@Injectable()
export class GitSync implements OnApplicationShutdown {
  private root?: Promise<string>;
  /** By tenant and link, with when it was put aside. One that is in use is not listed, so no two runs share one. */
  private readonly copies = new Map<string, { folder: string; since: number }>();

  constructor(
    private readonly transports: Transports,
    private readonly clock: Clock,
  ) {}

  async onApplicationShutdown(): Promise<void> {
    if (this.root) await remove(await this.root);
  }

  async sync(run: LinkRun, settings: GitSettings): Promise<void> {
    const state: State = { base: [], ...(await run.loadState<State>()) };
    // A tenant's copy has links of the same ids.
    const key = `${run.link.tenantId}/${run.link.id}`;
    const [folder, scratch] = [await this.takeCopy(key), await this.newFolder()];
    let isSound = true;
    try {
      const transport = await this.transports.open(run, settings, scratch, state.knownHosts);
      const repository = new Repository(new Git(folder, transport, run.signal), transport, settings);
      await repository.open();
      await this.exchange(run, repository, transport, state);
    } catch (error) {
      // A git that was killed, or that failed by itself, may have left locks.
      isSound = !run.signal.aborted && failureOf(error) !== undefined;
      throw error;
    } finally {
      if (isSound) this.copies.set(key, { folder, since: Date.now() });
      await Promise.all((isSound ? [scratch] : [scratch, folder]).map(remove));
    }
  }

  private async exchange(run: LinkRun, repository: Repository, transport: Transport, saved: State): Promise<void> {
    let state = saved;
    let [rejections, pushes] = [0, 0];
    while (pushes < PUSHES) {
      const tip = await repository.fetch();
      const knownHosts = await transport.knownHosts?.();
      const isAsBefore = state.isSettled && tip === state.commit && knownHosts === state.knownHosts;
      if (isAsBefore && (await run.lastChange()) === run.link.syncedChange) return;
      const { files, reserved, ledger, since, strays } = await survey(run, repository, state, tip);

      // Until all is taken in, the next run would start from the same commit, and with the same strays.
      const soFar = { commit: since ?? tip, knownHosts, strays: state.strays };
      const tree = await run.takeIn(ledger, files, () => ({ ...soFar, base: ledger.base }));
      for (const { path } of tree.remote) {
        // One new name that Windows cannot hold would break every clone there.
        const breaksClones = !files.has(path) && !fitsWindows(path);
        if (breaksClones || isUnfitForGit(path) || reserved.has(path)) run.skipped.set(path, 'bad_name');
      }
      state = { commit: tip, base: ledger.base, knownHosts, strays };
      const commits = await composeCommits(run, ledger, files, tree, this.clock.now());
      if (commits.length === 0) {
        return run.saveSynced({ ...state, isSettled: run.skipped.size === 0 && !run.isHoldingBack }, tree, ledger);
      }

      state.pushing = { commit: await repository.commit(tip, commits, this.clock.now()), base: ledger.base };
      await run.saveState(state);
      if (await repository.push(state.pushing.commit)) pushes++;
      else if (++rejections === REJECTIONS) throw new LinkError('push_refused');
    }
  }

  private async takeCopy(key: string): Promise<string> {
    const own = this.copies.get(key);
    this.copies.delete(key);
    for (const [id, { folder, since }] of this.copies) {
      if (Date.now() - since > COPY_KEPT_MS && this.copies.delete(id)) await remove(folder);
    }
    return own ? mkdir(own.folder, { recursive: true, mode: 0o700 }).then(() => own.folder) : this.newFolder();
  }

  private async newFolder(): Promise<string> {
    const root = await (this.root ??= mkdtemp(join(tmpdir(), 'carryover-links-')));
    // A cleaner of old temporary files may have been by.
    await mkdir(root, { recursive: true, mode: 0o700 });
    return mkdtemp(join(root, 'run-'));
  }
}

const remove = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true });

/** `since` is the commit that the base goes with, unless the branch no longer has it. */
async function survey(
  run: LinkRun,
  repository: Repository,
  state: State,
  tip: string | undefined,
): Promise<Contents & { ledger: Ledger; since?: string; strays: Stray[] }> {
  const { pushing } = state;
  await repository.deepenTo(tip, state.commit ?? pushing?.commit);
  const mark = pushing && (await repository.contains(tip, pushing.commit)) ? pushing : state;
  const since = mark.commit && (await repository.contains(tip, mark.commit)) ? mark.commit : undefined;
  const contents = await repository.read(tip, since);
  // Once history has been rewritten, a file that is missing or different may only be older. It deletes and overwrites nothing.
  const base = since ? mark.base : mark.base.filter(({ path, sha }) => contents.files.get(path)?.sha === sha);
  const ledger = new Ledger(base);
  return { ...contents, ledger, since, strays: followStrays(run, contents, ledger, state.strays) };
}

/** Skips what is unread. A stray is skipped where it came from too, and has moved from there once it can be read. */
function followStrays(
  { skipped }: LinkRun,
  { files, unread }: Contents,
  ledger: Ledger,
  before: Stray[] = [],
): Stray[] {
  const origins = new Map(before.map(({ path, origin }) => [path, origin]));
  for (const file of files.values()) file.movedFrom = origins.get(file.movedFrom ?? file.path) ?? file.movedFrom;
  skipped.clear();
  return unread.flatMap(({ path, why, movedFrom }) => {
    skipped.set(path.normalize('NFC'), why);
    const origin = origins.get(movedFrom ?? path) ?? movedFrom;
    if (!origin || files.has(origin) || !ledger.find(origin)) return [];
    skipped.set(origin, why);
    return { path, origin };
  });
}
