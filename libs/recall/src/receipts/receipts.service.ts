import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { AuditLog, demand, type Actor } from '#libs/auth';
import { Id, ReceiptVia, Timestamp } from '#libs/contract';
import type { ListReceipts, ListRecipients, MemoryReceipt, Page } from '#libs/contract';
import { Database, mapPage, notFound, readCursor, toPage, type Prisma, type Tx } from '#libs/platform';
import { inScope, SessionAccess } from '#libs/sessions';

const Key = z.tuple([Timestamp, Id, Id, ReceiptVia]);

/** Who was told what, for those who may read both the session and the memory. */
@Injectable()
export class ReceiptsService {
  constructor(
    private readonly db: Database,
    private readonly access: SessionAccess,
    private readonly audit: AuditLog,
  ) {}

  ofSession(actor: Actor, sessionId: string, query: ListReceipts): Promise<Page<MemoryReceipt>> {
    demand(actor, 'memory.read');
    return this.db.inTenant(actor.tenantId, async (tx) => {
      await this.access.read(tx, actor, sessionId, 'receipts');
      // A tool can read from any workspace of the session's owner, and the reader may be in fewer.
      const stores = await tx.prisma.memoryStore.findMany({
        where: { workspaceId: { in: actor.workspaceIds } },
        select: { id: true },
      });
      return list(tx, query, { sessionId, storeId: { in: stores.map(({ id }) => id) } });
    });
  }

  /** The memory may have been deleted. Sessions are filtered before the page is cut, so no gap betrays a private one. */
  ofMemory(actor: Actor, memoryId: string, query: ListRecipients): Promise<Page<MemoryReceipt>> {
    const { scope, version_id: versionId } = query;
    demand(actor, scope === 'all' ? 'session.oversee' : 'session.read');
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const inReach = { workspaceId: { in: actor.workspaceIds } };
      const where = { memoryId, store: inReach };
      if (!(await tx.prisma.memoryVersion.findFirst({ where, select: { id: true } }))) throw notFound('Memory');
      if (scope === 'all') await this.audit.record(tx, actor, 'session.list', memoryId, { version_id: versionId });
      return list(tx, query, { memoryId, versionId, session: { ...inReach, ...inScope(actor, scope) } });
    });
  }
}

/** Newest first. */
async function list(tx: Tx, query: ListReceipts, where: Prisma.MemoryReceiptWhereInput): Promise<Page<MemoryReceipt>> {
  const owner = { select: { id: true, email: true } };
  const rows = await tx.prisma.memoryReceipt.findMany({
    where: { ...where, via: query.via, AND: past(readCursor(query.page, Key)) },
    orderBy: [{ firstAt: 'desc' }, { sessionId: 'asc' }, { versionId: 'asc' }, { via: 'asc' }],
    take: query.limit + 1,
    include: { session: { select: { id: true, title: true, promptTitle: true, harness: true, owner } } },
  });
  const versions = await tx.sql<{ id: string; path: string | null; current: boolean }>`
    SELECT id, path, EXISTS (SELECT FROM memories WHERE id = v.memory_id AND version_id = v.id) AS current
      FROM memory_versions v WHERE id = ANY(${rows.map(({ versionId }) => versionId)})`;
  const byId = new Map(versions.map((version) => [version.id, version]));
  const page = toPage(rows, query.limit, (last) => [last.firstAt, last.sessionId, last.versionId, last.via]);
  return mapPage(page, ({ session: { promptTitle, ...session }, ...receipt }) => ({
    type: 'memory_receipt',
    session: { ...session, title: session.title ?? promptTitle },
    memory_store_id: receipt.storeId,
    memory_id: receipt.memoryId,
    version_id: receipt.versionId,
    path: byId.get(receipt.versionId)?.path ?? null,
    current: byId.get(receipt.versionId)?.current ?? false,
    via: receipt.via as ReceiptVia,
    first_at: receipt.firstAt.toISOString(),
    last_at: receipt.lastAt.toISOString(),
  }));
}

function past(key: z.infer<typeof Key> | undefined): Prisma.MemoryReceiptWhereInput {
  if (!key) return {};
  const [firstAt, sessionId, versionId, via] = key;
  return {
    OR: [
      { firstAt: { lt: firstAt } },
      { firstAt, sessionId: { gt: sessionId } },
      { firstAt, sessionId, versionId: { gt: versionId } },
      { firstAt, sessionId, versionId, via: { gt: via } },
    ],
  };
}
