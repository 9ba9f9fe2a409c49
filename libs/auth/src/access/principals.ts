import { Injectable } from '@nestjs/common';
import { isAtLeast, permissionsOf, type CredentialKind, type Role, type Scope } from '#libs/contract';
import { after, Clock, Database, NO_TENANT, sha256, type Tx } from '#libs/platform';
import type { Grant } from './grant.js';
import type { Actor, Identity, Principal, WorkspaceInReach } from './principal.js';

const LAST_USE_PRECISION_MS = 60_000;

/** A row of `standing_of`. */
interface Standing {
  tenantId: string;
  memberId: string;
  email: string;
  memberRole: Role;
  workspaces: WorkspaceInReach[];
  requestsPerMinute: number | null;
  keyRequestsPerMinute: number | null;
}

interface Limits {
  id: string | null;
  kind: CredentialKind | 'proxy';
  role: Role | null;
  scopes: Scope[];
  workspaceId: string | null;
  runnerGrant: Grant | null;
  expiresAt: Date | null;
}

const NO_LIMITS = { id: null, role: null, scopes: [], workspaceId: null, runnerGrant: null, expiresAt: null };

/** Works out what a credential may do now. Nothing is cached, so a change holds at once on every process. */
@Injectable()
export class Principals {
  constructor(
    private readonly db: Database,
    private readonly clock: Clock,
  ) {}

  async ofSecret(secret: string): Promise<Principal | undefined> {
    const now = this.clock.now();
    const [found] = await this.db.lookUp(
      NO_TENANT,
      ({ sql }) => sql<Standing & Limits & { lastUsedAt: Date | null }>`
        SELECT * FROM find_credential(${sha256(secret)}, ${now})`,
    );
    if (!found) return undefined;
    if (!found.lastUsedAt || now >= after(found.lastUsedAt, LAST_USE_PRECISION_MS)) {
      await this.db.inTenant(
        found.tenantId,
        (tx) => tx.sql`
          UPDATE credentials SET last_used_at = ${now}
           WHERE id = (SELECT id FROM credentials WHERE id = ${found.id} FOR NO KEY UPDATE SKIP LOCKED)`,
      );
    }
    return toPrincipal(found, found, now);
  }

  async ofProxied(tx: Tx, memberId: string, proxied: Identity): Promise<Principal | undefined> {
    const [standing] = await tx.sql<Standing>`SELECT * FROM standing_of(${tx.tenantId}::uuid, ${memberId})`;
    return standing && { ...toPrincipal(standing, { ...NO_LIMITS, kind: 'proxy' }, this.clock.now()), proxied };
  }

  /** A member as their hosted session acts for them: in its workspace, with no more than these scopes. */
  async ofAgent(
    tx: Tx,
    session: { id: string; ownerId: string; workspaceId: string },
    scopes: Scope[],
  ): Promise<Actor | undefined> {
    const { id: sessionId, ownerId, workspaceId } = session;
    const [standing] = await tx.sql<Standing>`SELECT * FROM standing_of(${tx.tenantId}::uuid, ${ownerId})`;
    const principal =
      standing && toPrincipal(standing, { ...NO_LIMITS, kind: 'work', scopes, workspaceId }, this.clock.now());
    if (!principal?.workspaceIds.length || !principal.permissions.includes('session.use')) return undefined;
    return { ...principal, sessionId, workspaceId, namedWorkspace: true };
  }

  /** For work that outlasts the moment at which a credential was checked. */
  async refresh(tx: Tx, { memberId, apiKeyId, proxied }: Principal): Promise<Principal | undefined> {
    if (proxied) return this.ofProxied(tx, memberId, proxied);
    const [found] = await tx.sql<Standing & Limits>`
      SELECT s.*, c.id, c.kind, c.role, c.scopes, c.workspace_id, c.runner_grant, c.expires_at
        FROM credentials c, standing_of(c.tenant_id, c.member_id) s
       WHERE c.id = ${apiKeyId} AND c.revoked_at IS NULL AND (c.expires_at <= ${this.clock.now()}) IS NOT TRUE`;
    return found && toPrincipal(found, found, this.clock.now());
  }

  /** As `refresh` for each, in one statement for all the credentials and one for all who came through a proxy. */
  async refreshAll(tx: Tx, principals: Principal[]): Promise<(Principal | undefined)[]> {
    const now = this.clock.now();
    const keyOf = ({ proxied, memberId, apiKeyId }: Principal): string | null => (proxied ? memberId : apiKeyId);
    const ids = [...new Set(principals.map(keyOf))];
    const [credentials, members] = await Promise.all([
      tx.sql<Standing & Limits>`
        SELECT s.*, c.id, c.kind, c.role, c.scopes, c.workspace_id, c.runner_grant, c.expires_at
          FROM credentials c, standing_of(c.tenant_id, c.member_id) s
         WHERE c.id = ANY (${ids}) AND c.revoked_at IS NULL AND (c.expires_at <= ${now}) IS NOT TRUE`,
      principals.some(({ proxied }) => proxied)
        ? tx.sql<Standing>`SELECT s.* FROM members m, standing_of(m.tenant_id, m.id) s WHERE m.id = ANY (${ids})`
        : [],
    ]);
    const current = new Map<string | null, Principal>();
    for (const found of credentials) current.set(found.id, toPrincipal(found, found, now));
    for (const found of members) current.set(found.memberId, toPrincipal(found, { ...NO_LIMITS, kind: 'proxy' }, now));
    return principals.map((principal) => current.get(keyOf(principal)));
  }
}

function toPrincipal(standing: Standing, limits: Limits, checkedAt: Date): Principal {
  const { tenantId, memberId, email, memberRole, requestsPerMinute, keyRequestsPerMinute } = standing;
  const role = limits.role && isAtLeast(memberRole, limits.role) ? limits.role : memberRole;
  const workspaces = standing.workspaces.filter(({ id }) => id === (limits.workspaceId ?? id));
  return {
    tenantId,
    memberId,
    email,
    role,
    permissions: permissionsOf(role, limits.scopes, limits.workspaceId !== null),
    via: limits.kind,
    apiKeyId: limits.id,
    grant: limits.runnerGrant,
    sessionId: limits.runnerGrant?.work?.sessionId,
    expiresAt: limits.expiresAt,
    checkedAt,
    boundWorkspaceId: limits.workspaceId,
    workspaces,
    workspaceIds: workspaces.map(({ id }) => id),
    rates: { requestsPerMinute, keyRequestsPerMinute },
  };
}
