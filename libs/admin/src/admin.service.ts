import { randomUUID } from 'node:crypto';
import { isAbsolute, resolve } from 'node:path';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import {
  BrowserSessions,
  Credentials,
  demandActive,
  Members,
  Tenants,
  WorkspaceMembers,
  type Credential,
  type LimitChanges,
  type Member,
} from '#libs/auth';
import { Email, highestRole, Role, Slug, type Tenant } from '#libs/contract';
import { MemoryStores } from '#libs/memory';
import { after, AppError, Database, Outbox, parse, type Row, type Tx } from '#libs/platform';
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

export interface MemberRequest {
  tenant: string;
  user: string;
  /** A member is raised to it, and never lowered. */
  role?: string;
}

export interface LoginLink {
  url: string;
  tenant: string;
  email: string;
  expires_at: string;
}

const FIRST_RECONCILIATION_MS = 3_600_000;

const Named = z.object({ user: Email, role: Role.optional() });

/** What an operator does with the database's own credentials, and not through the API. */
@Injectable()
export class AdminService {
  constructor(
    private readonly db: Database,
    private readonly tenants: Tenants,
    private readonly members: Members,
    private readonly places: WorkspaceMembers,
    private readonly credentials: Credentials,
    private readonly browsers: BrowserSessions,
    private readonly workspaces: Workspaces,
    private readonly stores: MemoryStores,
    private readonly outbox: Outbox,
  ) {}

  async createTenant(slug: string): Promise<TenantSummary & { workspace_id: string }> {
    parse(z.object({ slug: Slug }), { slug });
    return this.db.inTenant(randomUUID(), async (tx) => {
      const tenant = await this.tenants.create(tx, slug);
      const workspace = await this.workspaces.createDefault(tx);
      await this.stores.ensureForWorkspace(tx, workspace.id);
      await this.outbox.schedule(tx, 'tenant.reconcile', tenant.id, after(tenant.createdAt, FIRST_RECONCILIATION_MS));
      return { ...toTenantSummary(tenant), workspace_id: workspace.id };
    });
  }

  async listTenants(): Promise<TenantSummary[]> {
    return (await this.tenants.list()).map(toTenantSummary);
  }

  setLimits(tenant: string, changes: LimitChanges): Promise<Tenant> {
    return this.inTenantNamed(tenant, async (tx) => {
      await this.tenants.setLimits(tx, changes);
      return this.tenants.describe(tx);
    });
  }

  /** The folders whose files the tenant's descriptors may name as secrets. With no `roots`, it only shows them. */
  async secretRoots(tenant: string, roots?: string[]): Promise<{ tenant: string; secret_roots: string[] }> {
    return this.inTenantNamed(tenant, async (tx) => {
      if (roots) await this.tenants.setSecretRoots(tx, checkedRoots(roots));
      return { tenant, secret_roots: (await this.tenants.get(tx)).secretRoots };
    });
  }

  /** The same, for the git repositories that its stores may be linked to. */
  linkRoots(tenant: string, roots?: string[]): Promise<{ tenant: string; link_roots: string[] }> {
    return this.inTenantNamed(tenant, async (tx) => {
      if (roots) await this.tenants.setLinkRoots(tx, checkedRoots(roots));
      return { tenant, link_roots: (await this.tenants.get(tx)).linkRoots };
    });
  }

  /** The key is in the result and nowhere else. */
  async createKey(
    request: MemberRequest,
  ): Promise<KeySummary & { key: string; tenant_id: string; workspace_id: string }> {
    const { user, role } = parse(Named, request);
    return this.inTenantNamed(request.tenant, async (tx) => {
      const member = await this.ensureMember(tx, user, role, 'member');
      const { key, secret } = await this.credentials.createKey(tx, 'operator', member, {
        role: role ?? member.role ?? undefined,
      });
      const workspace = await this.workspaces.get(tx, 'default');
      return { key: secret, ...toKeySummary(key, request.tenant), tenant_id: tx.tenantId, workspace_id: workspace.id };
    });
  }

  /** Signs one browser in, with no identity provider. */
  async createLoginLink(request: MemberRequest, siteUrl: string): Promise<LoginLink> {
    const { user, role } = parse(Named, request);
    return this.inTenantNamed(request.tenant, async (tx) => {
      const { code, expiresAt } = await this.browsers.createLink(tx, await this.ensureMember(tx, user, role));
      const url = `${siteUrl}/auth/link?code=${code}`;
      return { url, tenant: request.tenant, email: user, expires_at: expiresAt.toISOString() };
    });
  }

  listKeys(tenant: string): Promise<KeySummary[]> {
    return this.inTenantNamed(tenant, async (tx) => {
      const keys = await tx.prisma.credential.findMany({
        where: { kind: 'key' },
        include: { member: true },
        orderBy: { createdAt: 'desc' },
      });
      return keys.map((key) => toKeySummary(key, tenant));
    });
  }

  revokeKey(tenant: string, id: string): Promise<KeySummary> {
    return this.inTenantNamed(tenant, async (tx) => {
      await this.credentials.revoke(tx, 'operator', { id });
      return toKeySummary(await this.credentials.get(tx, id), tenant);
    });
  }

  /** A new member joins the default workspace. */
  private async ensureMember(tx: Tx, email: string, role: Role | undefined, roleIfNew?: Role): Promise<Member> {
    await this.members.lock(tx);
    const known = await this.members.find(tx, email);
    if (known) demandActive(known);
    if (known && role)
      return this.members.setRoles(tx, 'operator', known, { grantedRole: highestRole([known.grantedRole, role]) });
    if (known?.role) return known;

    const grantedRole = known ? undefined : (role ?? roleIfNew);
    if (!grantedRole)
      throw new AppError('not_found', { message: `${email} has no role in this tenant. Give one with --role.` });
    const member = await this.members.add(tx, 'operator', { kind: 'person', email, name: null, grantedRole });
    await this.places.add(tx, 'operator', member, [(await this.workspaces.get(tx, 'default')).id]);
    return member;
  }

  private async inTenantNamed<Result>(slug: string, work: (tx: Tx) => Promise<Result>): Promise<Result> {
    const tenantId = await this.tenants.findId(slug);
    if (!tenantId) throw new AppError('not_found', { message: `There is no tenant ${slug}.` });
    return this.db.inTenant(tenantId, work);
  }
}

function checkedRoots(roots: string[]): string[] {
  parse(z.object({ roots: z.array(z.string().refine(isAbsolute, 'must be an absolute path')) }), { roots });
  return roots.map((root) => resolve(root));
}

function toTenantSummary({ id, slug, createdAt }: Row.Tenant): TenantSummary {
  return { id, slug, created_at: createdAt.toISOString() };
}

function toKeySummary(key: Credential, tenant: string): KeySummary {
  return {
    id: key.id,
    hint: key.hint ?? '',
    tenant,
    member_id: key.memberId,
    email: key.member.email,
    role: key.role ?? key.member.role ?? '',
    created_at: key.createdAt.toISOString(),
    revoked_at: key.revokedAt?.toISOString() ?? null,
  };
}
