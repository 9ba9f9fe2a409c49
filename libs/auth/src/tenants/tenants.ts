import { Injectable } from '@nestjs/common';
import type { Tenant, TenantLimits } from '#libs/contract';
import { AppError, Clock, Config, Database, type Row, type Tx } from '#libs/platform';
import { AuditLog, type Doer } from '../audit/audit-log.js';

/** Null gives a limit back to the installation's setting. */
export type LimitChanges = { [Name in keyof TenantLimits]?: number | null };

interface Storage {
  used: number;
  limit: number;
}

@Injectable()
export class Tenants {
  private readonly foreseen = new WeakMap<Tx, Storage>();

  constructor(
    private readonly db: Database,
    private readonly config: Config,
    private readonly audit: AuditLog,
    private readonly clock: Clock,
  ) {}

  /** Creates the transaction's own tenant. */
  async create(tx: Tx, slug: string): Promise<Row.Tenant> {
    const [tenant] = await tx.sql<Row.Tenant>`
      INSERT INTO tenants (id, slug, created_at) VALUES (${tx.tenantId}, ${slug}, ${this.clock.now()})
      ON CONFLICT DO NOTHING RETURNING *`;
    if (!tenant) throw new AppError('tenant_exists', { message: `The tenant ${slug} already exists.` });
    await this.audit.record(tx, 'operator', 'tenant.create', null, { slug });
    return tenant;
  }

  get(tx: Tx): Promise<Row.Tenant> {
    return tx.prisma.tenant.findFirstOrThrow();
  }

  /** It looks across tenants, like the next two. */
  list(): Promise<Row.Tenant[]> {
    return this.db.withoutTenant((tx) => tx.sql<Row.Tenant>`SELECT * FROM list_tenants(NULL)`);
  }

  async areSeveral(): Promise<boolean> {
    return (await this.db.withoutTenant((tx) => tx.sql`SELECT FROM list_tenants(NULL) LIMIT 2`)).length > 1;
  }

  async findId(slug: string): Promise<string | undefined> {
    const [tenant] = await this.db.withoutTenant((tx) => tx.sql<{ id: string }>`SELECT id FROM list_tenants(${slug})`);
    return tenant?.id;
  }

  async describe(tx: Tx): Promise<Tenant> {
    const tenant = await this.get(tx);
    const { used, limit } = await this.storage(tx);
    return {
      id: tenant.id,
      type: 'tenant',
      slug: tenant.slug,
      sign_in_lifetime_seconds: tenant.signInLifetimeSeconds,
      limits: {
        requests_per_minute: tenant.requestsPerMinute ?? this.config.requestsPerMinute,
        key_requests_per_minute: tenant.keyRequestsPerMinute ?? this.config.keyRequestsPerMinute,
        storage_bytes: limit,
      },
      storage_used_bytes: used,
      created_at: tenant.createdAt.toISOString(),
    };
  }

  /** A shorter lifetime holds for the tokens that exist too. A longer one is for new sign-ins. */
  async setSignInLifetime(tx: Tx, by: Doer, seconds: number): Promise<void> {
    await tx.prisma.tenant.updateMany({ data: { signInLifetimeSeconds: seconds } });
    await tx.sql`
      UPDATE credentials SET expires_at = signed_in_at + make_interval(secs => ${seconds})
       WHERE revoked_at IS NULL AND expires_at > signed_in_at + make_interval(secs => ${seconds})`;
    await this.audit.record(tx, by, 'tenant.update', null, { sign_in_lifetime_seconds: seconds });
  }

  async setLimits(tx: Tx, limits: LimitChanges): Promise<void> {
    if (Object.values(limits).every((limit) => limit === undefined)) return;
    await tx.prisma.tenant.updateMany({
      data: {
        requestsPerMinute: limits.requests_per_minute,
        keyRequestsPerMinute: limits.key_requests_per_minute,
        storageBytes: limits.storage_bytes,
      },
    });
    await this.audit.record(tx, 'operator', 'tenant.update', null, limits);
  }

  async setSecretRoots(tx: Tx, secretRoots: string[]): Promise<void> {
    await tx.prisma.tenant.updateMany({ data: { secretRoots } });
    await this.audit.record(tx, 'operator', 'tenant.update', null, { secret_roots: secretRoots });
  }

  async setLinkRoots(tx: Tx, linkRoots: string[]): Promise<void> {
    await tx.prisma.tenant.updateMany({ data: { linkRoots } });
    await this.audit.record(tx, 'operator', 'tenant.update', null, { link_roots: linkRoots });
  }

  /**
   * Refuses a write that adds content once the quota is used up. It takes no lock, so the writes under way at that
   * moment go over it.
   */
  async demandRoom(tx: Tx): Promise<void> {
    const { used, limit } = this.foreseen.get(tx) ?? (await this.storage(tx));
    this.foreseen.delete(tx);
    if (used < limit) return;
    throw new AppError('storage_quota_exceeded', {
      message: `The tenant has used up its ${limit} bytes of storage. Delete sessions or stores, redact versions, or ask the operator for more.`,
    });
  }

  /** Reads what the next `demandRoom` goes by, for a caller that has other statements to send with it. */
  async foreseeRoom(tx: Tx): Promise<void> {
    this.foreseen.set(tx, await this.storage(tx));
  }

  private async storage(tx: Tx): Promise<Storage> {
    const [row] = await tx.sql<{ used: number | null; quota: number | null }>`
      SELECT (SELECT sum(bytes) FROM storage_counters)::float8 AS used, storage_bytes::float8 AS quota FROM tenants`;
    return { used: row?.used ?? 0, limit: row?.quota ?? this.config.storageBytes };
  }
}
