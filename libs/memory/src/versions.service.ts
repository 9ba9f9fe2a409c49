import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { AuditLog, demand, type Actor } from '#libs/auth';
import {
  Id,
  Timestamp,
  type HistoryQuery,
  type ListMemoryVersions,
  type MemoryOperation,
  type Page,
  type Person,
} from '#libs/contract';
import {
  AppError,
  Clock,
  Database,
  notFound,
  readCursor,
  timeRange,
  toPage,
  type Prisma,
  type Row,
  type Tx,
} from '#libs/platform';
import { keyOf } from './author.js';
import { checkedPath } from './checks.js';
import type { MemoryRef } from './memories.repository.js';
import { nothingWritten } from './refusals.js';
import { MemoryStores } from './stores.js';
import { limitOf } from './views.js';

export type MemoryVersion = Omit<Row.MemoryVersion, 'content' | 'operation'> & {
  content?: string | null;
  operation: MemoryOperation;
  member: Person;
};

const WITH_AUTHOR = { member: { select: { id: true, email: true } } };

const WrittenKey = z.tuple([Timestamp, Id, z.int()]);

@Injectable()
export class VersionService {
  constructor(
    private readonly db: Database,
    private readonly stores: MemoryStores,
    private readonly audit: AuditLog,
    private readonly clock: Clock,
  ) {}

  /** In any store that the caller can see, or only in the one named. */
  read(actor: Actor, id: string, storeId?: string): Promise<MemoryVersion> {
    return this.db.inTenant(actor.tenantId, (tx) => getVersion(tx, actor, id, storeId));
  }

  /** Newest first. */
  list(actor: Actor, storeId: string, query: ListMemoryVersions): Promise<Page<MemoryVersion>> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      await this.stores.get(tx, actor, storeId);
      const atPath = query.path && (await findMemoryId(tx, storeId, query.path));
      if (query.path && !atPath) return { data: [], next_page: null };
      return list(tx, query, {
        storeId,
        memoryId: query.memory_id,
        operation: query.operation,
        sessionId: query.session_id,
        createdAt: timeRange(query),
        AND: [
          { memoryId: atPath },
          query.api_key_id ? { apiKeyId: query.api_key_id, sessionId: null } : {},
          query.service_account_id
            ? { member: { id: query.service_account_id, kind: 'service' }, sessionId: null }
            : {},
        ],
      });
    });
  }

  /** One memory's versions, newest first. It may have been deleted. */
  history(
    actor: Actor,
    ref: MemoryRef,
    query: Pick<HistoryQuery, 'limit'> & Partial<HistoryQuery>,
  ): Promise<Page<MemoryVersion>> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const memoryId = 'id' in ref ? ref.id : await findMemoryId(tx, ref.storeId, checkedPath(ref.path));
      const where = { memoryId, storeId: ref.storeId, ...visibleTo(actor) };
      const versions = memoryId ? await list(tx, { view: 'basic', ...query }, where) : undefined;
      if (!versions?.data.length) throw notFound('Memory');
      return versions;
    });
  }

  /** What one session wrote, in every store that the caller can see, newest first. The session may be gone. */
  writtenBy(actor: Actor, sessionId: string, query: HistoryQuery): Promise<Page<MemoryVersion>> {
    const limit = limitOf(query);
    const [createdAt, storeId, change] = readCursor(query.page, WrittenKey) ?? [];
    const earlier = [
      { createdAt: { lt: createdAt } },
      { createdAt, storeId: { lt: storeId } },
      { createdAt, storeId, change: { lt: change } },
    ];
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const rows = await tx.prisma.memoryVersion.findMany({
        where: { sessionId, ...visibleTo(actor), OR: createdAt ? earlier : undefined },
        orderBy: [{ createdAt: 'desc' }, { storeId: 'desc' }, { change: 'desc' }],
        take: limit + 1,
        omit: { content: query.view !== 'full' },
        include: WITH_AUTHOR,
      });
      if (rows.length === 0 && !query.page) throw nothingWritten();
      return toPage(rows as MemoryVersion[], limit, (last) => [last.createdAt, last.storeId, Number(last.change)]);
    });
  }

  /** Erases a version's text for good. A version that is not the head never becomes it again, so nothing can race. */
  redact(actor: Actor, storeId: string, id: string): Promise<MemoryVersion> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const store = await this.stores.lock(tx, actor, storeId, 'shared');
      const { memberId, memoryId, contentSha256 } = await getVersion(tx, actor, id, storeId);
      if (store.kind !== 'custom' && memberId !== actor.memberId) demand(actor, 'memory.administer');
      const isHead = await tx.prisma.memory.count({ where: { id: memoryId, versionId: id } });
      if (isHead) throw new AppError('memory_version_current');

      const { count } = await tx.prisma.memoryVersion.updateMany({
        where: { id, redactedAt: null },
        data: {
          path: null,
          content: null,
          contentSha256: null,
          sizeBytes: null,
          redactedAt: this.clock.now(),
          redactedMemberId: actor.memberId,
          redactedApiKeyId: keyOf(actor),
        },
      });
      if (count > 0) await this.audit.record(tx, actor, 'memory.redact', id, { memory_id: memoryId });
      // The same text may have been refused once before it was taken.
      if (contentSha256) await tx.prisma.memoryConflict.deleteMany({ where: { storeId, contentSha256 } });
      return getVersion(tx, actor, id, storeId);
    });
  }
}

function visibleTo(actor: Actor): Prisma.MemoryVersionWhereInput {
  return { store: { workspaceId: { in: actor.workspaceIds } } };
}

export async function getVersion(tx: Tx, actor: Actor, id: string, storeId?: string): Promise<MemoryVersion> {
  const where = { id, storeId, ...visibleTo(actor) };
  const version = await tx.prisma.memoryVersion.findFirst({ where, include: WITH_AUTHOR });
  if (!version) throw notFound('Memory version');
  return version as MemoryVersion;
}

async function list(tx: Tx, query: HistoryQuery, where: Prisma.MemoryVersionWhereInput): Promise<Page<MemoryVersion>> {
  const limit = limitOf(query);
  const rows = await tx.prisma.memoryVersion.findMany({
    where: { ...where, change: { lt: readCursor(query.page, z.int()) } },
    orderBy: { change: 'desc' },
    take: limit + 1,
    omit: { content: query.view !== 'full' },
    include: WITH_AUTHOR,
  });
  return toPage(rows as MemoryVersion[], limit, ({ change }) => Number(change));
}

/** The memory at a path or, with none, the last that was deleted there. */
async function findMemoryId(tx: Tx, storeId: string, path: string): Promise<string | undefined> {
  const [found] = await tx.sql<{ id: string | null }>`
    SELECT coalesce(
      (SELECT id FROM memories WHERE store_id = ${storeId} AND path = ${path}),
      (SELECT memory_id FROM memory_versions
        WHERE store_id = ${storeId} AND path = ${path} AND operation = 'deleted' ORDER BY change DESC LIMIT 1)) AS id`;
  return found?.id ?? undefined;
}
