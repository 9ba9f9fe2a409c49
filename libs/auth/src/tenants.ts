import { Injectable } from '@nestjs/common';
import { AppError, Clock, Database, type Row, type Tx } from '#libs/platform';

@Injectable()
export class Tenants {
  constructor(
    private readonly db: Database,
    private readonly clock: Clock,
  ) {}

  /** Creates the transaction's own tenant. */
  async create(tx: Tx, slug: string): Promise<Row.Tenant> {
    const [tenant] = await tx.sql<Row.Tenant>`
      INSERT INTO tenants (id, slug, created_at) VALUES (${tx.tenantId}, ${slug}, ${this.clock.now()})
      ON CONFLICT DO NOTHING RETURNING *`;
    if (!tenant) throw new AppError('tenant_exists', { message: `The tenant ${slug} already exists.` });
    return tenant;
  }

  get(tenantId: string): Promise<Row.Tenant> {
    return this.db.inTenant(tenantId, (tx) => tx.prisma.tenant.findFirstOrThrow());
  }

  /** For operators: it looks across tenants. */
  list(onlySlug?: string): Promise<Row.Tenant[]> {
    return this.db.withoutTenant((tx) => tx.sql<Row.Tenant>`SELECT * FROM list_tenants(${onlySlug})`);
  }
}
