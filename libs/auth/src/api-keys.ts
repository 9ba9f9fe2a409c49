import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { newId, type Role } from '#libs/contract';
import { AppError, Clock, Database, notFound, sha256, type Row, type Tx } from '#libs/platform';
import { isAtLeast, type Actor } from './actor.js';

export type Principal = Omit<Actor, 'workspaceId'>;
export type ApiKey = Row.ApiKey & { member: Row.Member };

type Credential = Omit<Principal, 'role'> & { keyRole: Role; memberRole: Role };

const PREFIX = 'cok_';

/** Only a key's hash is stored. A fast hash is enough, since a key is 192 random bits and not a password. */
@Injectable()
export class ApiKeys {
  constructor(
    private readonly db: Database,
    private readonly clock: Clock,
  ) {}

  async authenticate(secret: string): Promise<Principal | undefined> {
    if (!secret.startsWith(PREFIX)) return undefined;
    const [found] = await this.db.withoutTenant(
      (tx) => tx.sql<Credential>`SELECT * FROM find_credential(${sha256(secret)})`,
    );
    if (!found) return undefined;
    const { keyRole, memberRole, ...principal } = found;
    return { ...principal, role: isAtLeast(memberRole, keyRole) ? keyRole : memberRole };
  }

  /** For work that outlasts the request at which the key was checked. */
  async demandValid(tx: Tx, id: string): Promise<void> {
    const valid = await tx.sql`SELECT FROM api_keys WHERE id = ${id} AND revoked_at IS NULL`;
    if (valid.length === 0) throw new AppError('auth_required');
  }

  async create(tx: Tx, memberId: string, role: Role): Promise<{ key: ApiKey; secret: string }> {
    const secret = PREFIX + randomBytes(24).toString('hex');
    const key = await tx.prisma.apiKey.create({
      data: {
        tenantId: tx.tenantId,
        id: newId('apiKey'),
        memberId,
        role,
        secretSha256: sha256(secret),
        hint: secret.slice(-4),
        createdAt: this.clock.now(),
      },
      include: { member: true },
    });
    return { key, secret };
  }

  list(tx: Tx): Promise<ApiKey[]> {
    return tx.prisma.apiKey.findMany({ include: { member: true }, orderBy: { createdAt: 'desc' } });
  }

  async revoke(tx: Tx, id: string): Promise<ApiKey> {
    await tx.prisma.apiKey.updateMany({ where: { id, revokedAt: null }, data: { revokedAt: this.clock.now() } });
    const key = await tx.prisma.apiKey.findFirst({ where: { id }, include: { member: true } });
    if (!key) throw notFound('Key');
    return key;
  }
}
