import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { idFromBytes, type AuditAction } from '#libs/contract';
import { Clock, currentOrigin, type Prisma, type Tx } from '#libs/platform';

/** Who did it: a member, someone with the database's own credentials, the identity provider, or a workspace's policy. */
export type Doer = { memberId: string; email: string; apiKeyId: string | null } | 'operator' | 'provider' | 'retention';

const COUNTER_DIGITS = 8;

@Injectable()
export class AuditLog {
  private written = 0;

  constructor(private readonly clock: Clock) {}

  /** Written in the act's own transaction, so there is never one without the other. `details` holds no content. */
  async record(
    tx: Tx,
    by: Doer,
    action: AuditAction,
    subjectId: string | null,
    details: Prisma.InputJsonObject = {},
  ): Promise<void> {
    const doer =
      typeof by === 'string' ? { actor: by } : { actor: by.email, actorId: by.memberId, credentialId: by.apiKeyId };
    await tx.prisma.auditEntry.createMany({
      data: { id: this.nextId(), createdAt: this.clock.now(), action, ...doer, subjectId, details, ...currentOrigin() },
    });
  }

  /** It starts with a counter, so that entries of the same millisecond sort as they were written. */
  private nextId(): string {
    const counter = (this.written++).toString(32).padStart(COUNTER_DIGITS, '0');
    const digits = Array.from(counter, (digit) => Number.parseInt(digit, 32));
    return idFromBytes('auditEntry', Buffer.concat([Buffer.from(digits), randomBytes(24)]));
  }
}
