import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { type ApiClient, ApiError, readJson, writePrivate } from '#libs/client';
import { route, type Memory, type MemoryVersion } from '#libs/contract';

export interface Written {
  status: 'created' | 'updated' | 'unchanged' | 'conflict' | 'left_out';
  reason?: string;
}

/** What this machine has imported from one file to one path. */
interface Receipt {
  /** Of the text that was last offered, whatever became of it. */
  offered: string;
  /** The last that was stored. Only that text is ever replaced. */
  stored?: { id: string; sha256: string };
}

const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');

function conflictIn(error: unknown): string | undefined {
  const body =
    error instanceof ApiError ? (error.body as { error?: { details?: { conflict_id?: string } } }) : undefined;
  return body?.error?.details?.conflict_id;
}

/** Writes imported notes to one store, and never over what someone else has written, moved or deleted there. */
export class NoteWriter {
  private readonly receiptsPath: string;
  private readonly receipts: Record<string, Receipt>;
  private readonly storeRoute: string;

  constructor(
    private readonly api: ApiClient,
    storeId: string,
    receiptsFolder: string,
  ) {
    this.receiptsPath = join(receiptsFolder, `${encodeURIComponent(storeId)}.json`);
    this.receipts = readJson(this.receiptsPath) ?? {};
    this.storeRoute = route`/v1/memory_stores/${storeId}`;
  }

  async write(file: string, path: string, content: string): Promise<Written> {
    const key = JSON.stringify([file, path]);
    const earlier = this.receipts[key];
    const receipt = { ...earlier, offered: sha256(content) };
    if (earlier?.offered === receipt.offered) return { status: 'unchanged' };
    const written = await this.offer(path, content, receipt).catch((error: unknown): Written => {
      const id = conflictIn(error);
      if (!id) throw error;
      return { status: 'conflict', reason: `the store has another text. See \`carryover memory compare ${id}\`` };
    });
    this.receipts[key] = receipt;
    return written;
  }

  /** If this is missed, the store's history tells what has been imported. */
  saveReceipts(): void {
    writePrivate(this.receiptsPath, JSON.stringify(this.receipts));
  }

  private async offer(path: string, content: string, receipt: Receipt): Promise<Written> {
    const deleted = { status: 'left_out', reason: 'its memory was deleted, and stays so' } as const;
    const { stored, offered } = receipt;
    if (stored) {
      const precondition = { type: 'content_sha256', content_sha256: stored.sha256 };
      try {
        await this.api.post(this.storeRoute + route`/memories/${stored.id}`, { content, precondition });
      } catch (error) {
        if (error instanceof ApiError && error.code === 'not_found') return deleted;
        throw error;
      }
      receipt.stored = { id: stored.id, sha256: offered };
      return { status: 'updated' };
    }

    // A teammate, or this member on another machine, may have imported the same file.
    let wasDeleted: boolean | undefined;
    for await (const version of this.api.list<MemoryVersion>(`${this.storeRoute}/memory_versions`, { path })) {
      wasDeleted ??= version.operation === 'deleted';
      if (version.content_sha256 !== offered) continue;
      receipt.stored = { id: version.memory_id, sha256: offered };
      return wasDeleted ? deleted : { status: 'unchanged' };
    }
    const { id } = await this.api.post<Memory>(`${this.storeRoute}/memories`, { path, content });
    receipt.stored = { id, sha256: offered };
    return { status: 'created' };
  }
}
