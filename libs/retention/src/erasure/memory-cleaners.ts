import { posix } from 'node:path';
import { Injectable } from '@nestjs/common';
import { Members } from '#libs/auth';
import { MemoryPath } from '#libs/contract';
import { fingerprintOfConflict, MemoriesRepository, MemoryWriter, type Memory } from '#libs/memory';
import { Links } from '#libs/memory-sync';
import { sha256, type Mask, type Tx } from '#libs/platform';
import type { Cleaner, Cleaning } from './cleaner.js';
import type { Values } from './rows.js';

const lockStore = (tx: Tx, row: Values): Promise<void> => tx.lock('storePaths', String(row.store_id));

const withHashAndSize = (changes: Values): Values =>
  typeof changes.content === 'string'
    ? { ...changes, content_sha256: sha256(changes.content), size_bytes: Buffer.byteLength(changes.content) }
    : changes;

@Injectable()
export class MemoryCleaners {
  readonly conflicts: Cleaner = { lock: lockStore, clean: cleanConflict };
  readonly versions: Cleaner = { lock: lockStore, clean: (tx, cleaning) => this.cleanVersion(tx, cleaning) };
  readonly heads: Cleaner = { lock: lockStore };

  constructor(
    private readonly memories: MemoriesRepository,
    private readonly writer: MemoryWriter,
    private readonly members: Members,
    private readonly links: Links,
  ) {}

  private async cleanVersion(tx: Tx, { row, changes, mask, save }: Cleaning): Promise<void> {
    const head = await this.memories.findById(tx, String(row.memory_id));
    if (head && head.versionId === row.id) await this.supersede(tx, head, mask);
    const saved = withHashAndSize(changes);
    await save(saved);
    // A conflict finds the version that it started from by this hash.
    if (saved.content_sha256)
      await tx.sql`
        UPDATE memory_conflicts SET expected_sha256 = ${saved.content_sha256}
         WHERE store_id = ${row.store_id} AND memory_id = ${row.memory_id} AND expected_sha256 = ${row.content_sha256}`;
  }

  /** Folders and links take a new version. They would not notice that an old one had changed. */
  private async supersede(tx: Tx, head: Memory, mask: Mask): Promise<void> {
    const { storeId } = head;
    const draft = { storeId, path: await this.freePath(tx, head, mask(head.path)), content: mask(head.content) };
    await this.writer.saveOverQuota(tx, await this.members.ensureBuiltIn(tx, 'erasure'), draft, head);
    await this.links.lock(tx);
    for (const { id, settings } of await this.links.list(tx, { storeId, paused: false }))
      if (settings.kind === 'git') await this.links.requestRun(tx, id);
  }

  private async freePath(tx: Tx, { id, storeId }: Memory, wanted: string): Promise<string> {
    const isFree =
      MemoryPath.safeParse(wanted).success && !(await this.memories.findInTheWay(tx, storeId, wanted, [id]));
    return isFree ? wanted : `/${id}${/^\.\w{1,8}$/.exec(posix.extname(wanted))?.[0] ?? ''}`;
  }
}

/** Two that differed only in the string become one. */
async function cleanConflict(tx: Tx, { row, changes, save }: Cleaning): Promise<void> {
  await save(withHashAndSize(changes));
  const conflict = await tx.prisma.memoryConflict.findFirstOrThrow({ where: { id: String(row.id) } });
  const { id, storeId } = conflict;
  const fingerprint = fingerprintOfConflict(conflict);
  await tx.prisma.memoryConflict.deleteMany({ where: { storeId, fingerprint, id: { not: id } } });
  await save({ fingerprint });
}
