import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { ApiKeys, Members, Tenants, type ApiKey } from '#libs/auth';
import { Email, Role, TenantSlug } from '#libs/contract';
import { MemoryStores } from '#libs/memory';
import { AppError, Database, parse, type Row, type Tx } from '#libs/platform';
import { Workspaces } from '#libs/workspaces';

export interface TenantSummary {
  id: string;
  slug: string;
  created_at: string;
}

export interface KeySummary {
  id: string;
  /** The key's last characters. */
  hint: string;
  tenant: string;
  member_id: string;
  email: string;
  role: string;
  created_at: string;
  revoked_at: string | null;
}

export interface NewKey {
  tenant: string;
  user: string;
  /** By default the member's own, and `member` for a new one. */
  role?: string;
}

/** What an operator does with the database's own credentials, and not through the API. */
@Injectable()
export class AdminService {
  constructor(
    private readonly db: Database,
    private readonly tenants: Tenants,
    private readonly members: Members,
    private readonly keys: ApiKeys,
    private readonly workspaces: Workspaces,
    private readonly stores: MemoryStores,
  ) {}

  async createTenant(slug: string): Promise<TenantSummary & { workspace_id: string }> {
    parse(z.object({ slug: TenantSlug }), { slug });
    return this.db.inTenant(randomUUID(), async (tx) => {
      const tenant = await this.tenants.create(tx, slug);
      const workspace = await this.workspaces.createDefault(tx);
      await this.stores.ensureForWorkspace(tx, workspace.id);
      return { ...toTenantSummary(tenant), workspace_id: workspace.id };
    });
  }

  async listTenants(): Promise<TenantSummary[]> {
    return (await this.tenants.list()).map(toTenantSummary);
  }

  /** Adds the member, if new, to the default workspace. The key is in the result and nowhere else. */
  async createKey(request: NewKey): Promise<KeySummary & { key: string; tenant_id: string; workspace_id: string }> {
    const { user, role } = parse(z.object({ user: Email, role: Role.optional() }), request);
    return this.inTenantNamed(request.tenant, async (tx) => {
      const member = await this.members.ensure(tx, user, role);
      const workspace = await this.workspaces.getDefault(tx);
      await this.members.addToWorkspace(tx, member.id, workspace.id);
      const { key, secret } = await this.keys.create(tx, member.id, role ?? member.role);
      return { key: secret, ...toKeySummary(key, request.tenant), tenant_id: tx.tenantId, workspace_id: workspace.id };
    });
  }

  listKeys(tenant: string): Promise<KeySummary[]> {
    return this.inTenantNamed(tenant, async (tx) => (await this.keys.list(tx)).map((key) => toKeySummary(key, tenant)));
  }

  revokeKey(tenant: string, id: string): Promise<KeySummary> {
    return this.inTenantNamed(tenant, async (tx) => toKeySummary(await this.keys.revoke(tx, id), tenant));
  }

  private async inTenantNamed<Result>(slug: string, work: (tx: Tx) => Promise<Result>): Promise<Result> {
    const [tenant] = await this.tenants.list(slug);
    if (!tenant) throw new AppError('not_found', { message: `There is no tenant ${slug}.` });
    return this.db.inTenant(tenant.id, work);
  }
}

function toTenantSummary({ id, slug, createdAt }: Row.Tenant): TenantSummary {
  return { id, slug, created_at: createdAt.toISOString() };
}

function toKeySummary(key: ApiKey, tenant: string): KeySummary {
  return {
    id: key.id,
    hint: key.hint,
    tenant,
    member_id: key.memberId,
    email: key.member.email,
    role: key.role,
    created_at: key.createdAt.toISOString(),
    revoked_at: key.revokedAt?.toISOString() ?? null,
  };
}
