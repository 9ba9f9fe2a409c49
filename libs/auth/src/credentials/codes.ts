import { Injectable } from '@nestjs/common';
import { after, Clock, Database, sha256, type Row, type Tx } from '#libs/platform';
import { hasAccess, type Member } from '../members/member.js';
import { Credentials, type Credential } from './credentials.js';
import { newSecret } from './secrets.js';

export type CodeKind = 'link' | 'device' | 'authorization' | 'refresh';
export type Code = Row.Code & { credential: Credential };

type Binding = Partial<Pick<Row.Code, 'secretSha256' | 'clientSha256' | 'challenge' | 'redirectUri'>>;

/** A used code is kept for this long, so that its return shows that someone else has it. */
const KEPT_MS = 7 * 86_400_000;

/** Secrets that work once, and buy a credential its secret. So no secret is ever stored, not even for a moment. */
@Injectable()
export class Codes {
  constructor(
    private readonly db: Database,
    private readonly credentials: Credentials,
    private readonly clock: Clock,
  ) {}

  async create(tx: Tx, kind: CodeKind, credentialId: string, expiresAt: Date, binding: Binding = {}): Promise<string> {
    const secret = newSecret('code');
    await tx.prisma.code.deleteMany({ where: { credentialId, usedAt: { lt: after(this.clock.now(), -KEPT_MS) } } });
    await tx.prisma.code.createMany({
      data: { secretSha256: sha256(secret), kind, credentialId, expiresAt, ...binding },
    });
    return secret;
  }

  /** Runs `work` in the code's tenant, if the code and its credential still hold. The code may have been used. */
  async within<Result>(
    kind: CodeKind,
    secret: string,
    work: (tx: Tx, code: Code) => Promise<Result>,
  ): Promise<Result | undefined> {
    const secretSha256 = sha256(secret);
    const [found] = await this.db.withoutTenant(
      (tx) => tx.sql<{ tenantId: string | null }>`SELECT find_tenant_of_code(${secretSha256}) AS tenant_id`,
    );
    if (!found?.tenantId) return undefined;
    return this.db.inTenant(found.tenantId, async (tx) => {
      await tx.sql`SELECT FROM codes WHERE secret_sha256 = ${secretSha256} FOR UPDATE`;
      const code = await tx.prisma.code.findFirst({
        where: { secretSha256, kind, expiresAt: { gt: this.clock.now() }, credential: this.credentials.live() },
        include: { credential: { include: { member: true } } },
      });
      return code && hasAccess(code.credential.member as Member) ? work(tx, code) : undefined;
    });
  }

  /** Gives the credential's new secret, or nothing if the code has been used. */
  async redeem(tx: Tx, code: Code, given?: { secret: string; expiresAt: Date }): Promise<string | undefined> {
    if (code.usedAt) return undefined;
    await tx.prisma.code.updateMany({ where: { secretSha256: code.secretSha256 }, data: { usedAt: this.clock.now() } });
    return this.credentials.renewSecret(tx, code.credential, given);
  }
}
