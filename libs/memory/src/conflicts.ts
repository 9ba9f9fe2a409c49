import { Injectable } from '@nestjs/common';
import { Tenants, type Actor } from '#libs/auth';
import { newId, type ConflictReason, type ListMemoryConflicts, type Page, type Person } from '#libs/contract';
import { byCreation, Clock, Database, sha256, type Row, type Tx } from '#libs/platform';
import { keyOf, type Signer } from './author.js';
import type { MemoryHead } from './memories.repository.js';
import { MemoryStores } from './stores.js';
import { limitOf } from './views.js';

export type MemoryConflict = Omit<Row.MemoryConflict, 'content' | 'reason'> & {
  content?: string;
  reason: ConflictReason;
  member: Person;
};

export interface Write {
  storeId: string;
  path: string;
  content: string;
  append?: boolean;
  expectedSha256?: string | null;
}

type Refused = Pick<MemoryConflict, 'memberId' | 'memoryId' | 'path' | 'append' | 'expectedSha256' | 'contentSha256'>;

export const fingerprintOfConflict = (of: Refused): string =>
  sha256(JSON.stringify([of.memberId, of.memoryId, of.path, of.append, of.expectedSha256, of.contentSha256]));

/** The texts of refused writes. */
@Injectable()
export class Conflicts {
  constructor(
    private readonly db: Database,
    private readonly stores: MemoryStores,
    private readonly tenants: Tenants,
    private readonly clock: Clock,
  ) {}

  /** Gives the conflict's id, which is the same when a client repeats its request. */
  async keep(tx: Tx, author: Signer, reason: ConflictReason, write: Write, head?: MemoryHead): Promise<string> {
    await this.tenants.demandRoom(tx);
    const { storeId, path, content, append = false, expectedSha256 = null } = write;
    const contentSha256 = sha256(content);
    const fingerprint = fingerprintOfConflict({
      memberId: author.memberId,
      memoryId: head?.id ?? null,
      path,
      append,
      expectedSha256,
      contentSha256,
    });
    const id = newId('conflict');
    const [kept] = await tx.sql<{ id: string }>`
      INSERT INTO memory_conflicts (id, store_id, fingerprint, reason, memory_id, head_version_id, expected_sha256, path,
                                    append, content, content_sha256, size_bytes, member_id, api_key_id, session_id,
                                    created_at)
      VALUES (${id}, ${storeId}, ${fingerprint}, ${reason}, ${head?.id}, ${head?.versionId}, ${expectedSha256}, ${path},
              ${append}, ${content}, ${contentSha256}, ${Buffer.byteLength(content)}, ${author.memberId},
              ${keyOf(author)}, ${author.sessionId}, ${this.clock.now()})
      ON CONFLICT (tenant_id, store_id, fingerprint) DO UPDATE SET head_version_id = excluded.head_version_id
      RETURNING id`;
    return kept?.id ?? id;
  }

  list(actor: Actor, storeId: string, query: ListMemoryConflicts): Promise<Page<MemoryConflict>> {
    const { where, args, toPage } = byCreation({ ...query, limit: limitOf(query) });
    return this.db.inTenant(actor.tenantId, async (tx) => {
      await this.stores.get(tx, actor, storeId);
      const rows = await tx.prisma.memoryConflict.findMany({
        ...args,
        where: { ...where, storeId, memoryId: query.memory_id, path: query.path },
        omit: { content: query.view !== 'full' },
        include: { member: { select: { id: true, email: true } } },
      });
      return toPage(rows as MemoryConflict[]);
    });
  }
}
