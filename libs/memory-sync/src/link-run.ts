import type { Members } from '#libs/auth';
import { LIMITS, type BatchResult, type BatchWrite, type LinkFailure, type SecretRef } from '#libs/contract';
import type { GuardedWrites } from '#libs/memory';
import type { Database, Tx } from '#libs/platform';
import {
  isMassDelete,
  plan,
  writeOf,
  type Ledger,
  type Local,
  type Remote,
  type Step,
  type Upload,
} from '#libs/sync-engine';
import type { Resolver } from '#libs/workspaces';
import { LinkError, type Link } from './link.js';

const MOST_ROUNDS = 20;

/** The other side's files by path. One with no `content` is as it was at the last run. */
export type Files = Map<string, Local & { content?: string }>;

export interface StoreTree {
  remote: Remote[];
  /** Read before the tree, so the tree holds all up to it. */
  lastChange: number;
}

/** A memory's latest version, which may be its deletion. */
export interface Latest {
  memoryId: string;
  id: string;
  content: string | null;
  email: string;
  name: string | null;
  createdAt: Date;
}

export interface Services {
  db: Database;
  writes: GuardedWrites;
  members: Members;
}

/** The run has been taken over, or its link deleted. */
export class LeaseLostError extends Error {}

/** One run of a link: its way to the store and to its own state, and what it has had to leave alone. */
export class LinkRun {
  readonly skipped = new Map<string, LinkFailure>();
  /** Deletions wait for an admin. */
  isHoldingBack = false;
  private deleted = 0;

  constructor(
    readonly link: Link,
    readonly signal: AbortSignal,
    private readonly resolve: Resolver,
    private readonly services: Services,
  ) {}

  async secret(ref: SecretRef): Promise<string> {
    const resolved = await this.resolve(ref);
    if ('failure' in resolved) throw new LinkError('secret_unavailable');
    return resolved.value;
  }

  masked(text: string): Promise<string> {
    return this.fenced((tx) => tx.masked(text));
  }

  loadState<State>(): Promise<Partial<State>> {
    return this.fenced(async (tx) => {
      const [row] = await tx.sql<{ state: Partial<State> }>`SELECT state FROM memory_links WHERE id = ${this.link.id}`;
      return row?.state ?? {};
    });
  }

  async saveState(state: object): Promise<void> {
    await this.fenced((tx) => this.saveIn(tx, state));
  }

  /** The other side has the whole tree, but for those that are held. */
  async saveSynced(state: object, { lastChange, remote }: StoreTree, { base }: Ledger): Promise<void> {
    const agreed = new Set(base.map(({ id, path, sha }) => [id, path, sha].join()));
    const heldChanges = remote.filter(({ id, path, sha }) => !agreed.has([id, path, sha].join())).length;
    await this.fenced(async (tx) => {
      await this.saveIn(tx, state);
      await tx.prisma.memoryLink.updateMany({
        where: { id: this.link.id },
        data: { syncedChange: lastChange, heldChanges },
      });
    });
  }

  /**
   * Writes to the store, and saves the state that `note` makes of the results, in one transaction. A base that lagged
   * behind its writes would make them again, over whatever had been done since.
   */
  async write(batch: BatchWrite[], note: (results: BatchResult[]) => object): Promise<void> {
    const { writes, members } = this.services;
    const { storeId } = this.link;
    await this.fenced(async (tx) => {
      await tx.lock('storePaths', storeId);
      await this.lastChangeIn(tx);
      await this.saveIn(tx, note(await writes.applyAll(tx, await members.ensureBuiltIn(tx, 'link'), storeId, batch)));
    });
  }

  lastChange(): Promise<number> {
    return this.fenced((tx) => this.lastChangeIn(tx));
  }

  readStore(): Promise<StoreTree> {
    return this.fenced(async (tx) => ({
      lastChange: await this.lastChangeIn(tx),
      remote: await tx.sql<Remote>`
        SELECT id, path, version_id, content_sha256 AS sha FROM memories WHERE store_id = ${this.link.storeId}`,
    }));
  }

  async latestOf(memoryIds: (string | null)[]): Promise<Map<string, Latest>> {
    const versions = await this.fenced(
      (tx) => tx.sql<Latest>`
        SELECT v.memory_id, v.id, v.content, v.created_at, m.email, m.name
          FROM unnest(${memoryIds}::text[]) wanted(id),
               LATERAL (SELECT * FROM memory_versions WHERE memory_id = wanted.id ORDER BY change DESC LIMIT 1) v
          JOIN members m ON m.id = v.member_id`,
    );
    return new Map(versions.map((version) => [version.memoryId, version]));
  }

  plan(ledger: Ledger, files: Files, { remote }: StoreTree): Step[] {
    return plan({ base: ledger.base, local: [...files.values()], remote, held: new Set(this.skipped.keys()) });
  }

  /** Takes every step that leaves the other side as it is, and gives the store as it is after that. */
  async takeIn(ledger: Ledger, files: Files, stateNow: () => object): Promise<StoreTree> {
    const total = ledger.base.length;
    for (let round = 1; ; round++) {
      const tree = await this.readStore();
      const steps = this.plan(ledger, files, tree);
      const deletions = steps.filter((step) => step.type === 'delete');
      this.isHoldingBack =
        deletions.length > 0 && !this.link.allowMassDelete && isMassDelete(this.deleted + deletions.length, total);
      const uploads = [...(this.isHoldingBack ? [] : deletions), ...steps.filter((step) => step.type === 'put')];
      const notes = steps.filter((step) => step.type === 'agree' || step.type === 'forget');
      if (uploads.length + notes.length === 0 || round > MOST_ROUNDS) return tree;

      for (const step of notes) ledger.taken(step);
      // Each batch saves the whole base, so a large store takes larger ones.
      const size = Math.min(Math.max(LIMITS.writesPerBatch, Math.round(files.size / 40)), 500);
      while (uploads.length > 0) await this.upload(uploads.splice(0, size), ledger, files, stateNow);
    }
  }

  private upload(steps: Upload[], ledger: Ledger, files: Files, stateNow: () => object): Promise<void> {
    const batch = steps.map((step) => writeOf(step, step.type === 'put' ? contentOf(files, step.local) : undefined));
    return this.write(batch, (results) => {
      for (const [index, result] of results.entries()) {
        const step = steps[index] as Upload;
        ledger.answered(step, result);
        if (result.status === 'deleted') this.deleted++;
        if (result.status !== 'rejected' || step.type !== 'put') continue;
        // A file that was moved too must not look deleted where it was.
        for (const { path } of [step.local, step.base ?? step.local]) this.skipped.set(path, 'rejected');
      }
      return stateNow();
    });
  }

  private async saveIn(tx: Tx, state: object): Promise<void> {
    await tx.sql`UPDATE memory_links SET state = ${JSON.stringify(await tx.masked(state))} WHERE id = ${this.link.id}`;
  }

  private async lastChangeIn(tx: Tx): Promise<number> {
    const [store] = await tx.sql<{ lastChange: number }>`
      SELECT last_change::int FROM memory_stores WHERE id = ${this.link.storeId} AND archived_at IS NULL`;
    if (!store) throw new LinkError('store_archived');
    return store.lastChange;
  }

  /** Commits only if the lease is still this run's. It is looked at last, so that the link's row is held only briefly. */
  private fenced<Result>(work: (tx: Tx) => Promise<Result>): Promise<Result> {
    const { tenantId, id, leaseId } = this.link;
    this.signal.throwIfAborted();
    return this.services.db.inTenant(tenantId, async (tx) => {
      const result = await work(tx);
      const held = await tx.sql`SELECT FROM memory_links WHERE id = ${id} AND lease_id = ${leaseId} FOR SHARE`;
      if (held.length === 0) throw new LeaseLostError();
      return result;
    });
  }
}

function contentOf(files: Files, { path }: Local): string {
  const content = files.get(path)?.content;
  if (content === undefined) throw new Error('A file that has changed was not read.');
  return content;
}
