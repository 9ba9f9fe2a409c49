import { Injectable } from '@nestjs/common';
import { LIMITS, newId, type Erasure } from '#libs/contract';
import {
  AppError,
  Clock,
  ERASURE_PURPOSE,
  fingerprintOf,
  isFingerprintOf,
  notFound,
  openFingerprints,
  SecretBox,
  type Row,
  type Tx,
} from '#libs/platform';
import type { Leak } from './leak.js';

/** The entries by which erased strings are kept out. */
@Injectable()
export class Erasures {
  constructor(
    private readonly box: SecretBox,
    private readonly clock: Clock,
  ) {}

  async list(tx: Tx): Promise<Erasure[]> {
    return (await tx.prisma.erasure.findMany({ orderBy: { createdAt: 'desc' } })).map((row) => this.describe(row));
  }

  /** Gives the string's entry, which is made unless it has one. */
  async begin(tx: Tx, memberId: string, { text, spellings }: Leak): Promise<Erasure> {
    await tx.lock('erasures', '');
    const entries = await tx.prisma.erasure.findMany();
    const known = entries.find(({ sealed }) => {
      const fingerprints = openFingerprints(this.box, tx.tenantId, sealed) ?? [];
      return spellings.every((spelling) => fingerprints.some((each) => isFingerprintOf(each, spelling)));
    });
    if (known) return this.setFinished(tx, known.id, null);
    if (entries.length >= LIMITS.erasures) {
      const message = `The tenant is at the limit of ${LIMITS.erasures} erasures. Lift one that is no longer needed.`;
      throw new AppError('limit_exceeded', { message });
    }
    const sealed = this.box.seal(tx.tenantId, ERASURE_PURPOSE, JSON.stringify(spellings.map(fingerprintOf)));
    const data = {
      id: newId('erasure'),
      length: text.length,
      sealed,
      createdBy: memberId,
      createdAt: this.clock.now(),
    };
    return this.describe(await tx.prisma.erasure.create({ data }));
  }

  finish(tx: Tx, id: string): Promise<Erasure> {
    return this.setFinished(tx, id, this.clock.now());
  }

  async delete(tx: Tx, id: string): Promise<Erasure> {
    return this.describe(...(await tx.sql<Row.Erasure>`DELETE FROM erasures WHERE id = ${id} RETURNING *`));
  }

  private async setFinished(tx: Tx, id: string, at: Date | null): Promise<Erasure> {
    return this.describe(
      ...(await tx.sql<Row.Erasure>`UPDATE erasures SET finished_at = ${at} WHERE id = ${id} RETURNING *`),
    );
  }

  private describe(row?: Row.Erasure): Erasure {
    if (!row) throw notFound('Erasure');
    const progress = row.finishedAt ? 'finished' : 'unfinished';
    return {
      id: row.id,
      type: 'erasure',
      length: row.length,
      state: this.box.standingOf(row.sealed) === 'unknown' ? 'unreadable' : progress,
      created_by: row.createdBy,
      created_at: row.createdAt.toISOString(),
      finished_at: row.finishedAt?.toISOString() ?? null,
    };
  }
}
