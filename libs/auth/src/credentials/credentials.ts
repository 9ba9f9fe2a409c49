import { Injectable } from '@nestjs/common';
import { newId, type CredentialKind, type Key, type Role, type Scope } from '#libs/contract';
import { after, AppError, Clock, forbidden, notFound, sha256, type Prisma, type Row, type Tx } from '#libs/platform';
import { isInBrowser, type Principal } from '../access/principal.js';
import { AuditLog, type Doer } from '../audit/audit-log.js';
import { demandActive, type Member } from '../members/member.js';
import { Members } from '../members/members.js';
import { Tenants } from '../tenants/tenants.js';
import { newSecret } from './secrets.js';

export const BROWSER_SESSION_MS = 12 * 3_600_000;
/** How long an ended token or browser session stays listed. Keys stay for good. */
const KEPT_MS = 30 * 86_400_000;

export type Credential = Row.Credential & { member: Row.Member };

export interface KeyLimits {
  name?: string;
  role?: Role;
  scopes?: readonly Scope[];
  workspaceId?: string | null;
  expiresAt?: Date | null;
  /** Makes it a runner's key. */
  runnerGrant?: { environmentId: string };
}

/** The moment at which someone last proved who they are, and to whom. */
export type SignIn = Partial<Pick<Row.Credential, 'issuer' | 'subject' | 'providerSession'>> & { signedInAt: Date };

/** Each is made under `Members.lock`, so none can slip in behind a deactivation. */
@Injectable()
export class Credentials {
  constructor(
    private readonly tenants: Tenants,
    private readonly members: Members,
    private readonly audit: AuditLog,
    private readonly clock: Clock,
  ) {}

  async createKey(tx: Tx, by: Doer, owner: Member, limits: KeyLimits): Promise<{ key: Credential; secret: string }> {
    demandActive(owner);
    const kind = limits.runnerGrant ? 'environment' : 'key';
    const { id } = await this.insert(tx, {
      ...limits,
      kind,
      memberId: owner.id,
      scopes: [...(limits.scopes ?? [])],
    });
    const secret = await this.renewSecret(tx, { id, kind });
    const key = await this.get(tx, id);
    await this.audit.record(tx, by, 'key.create', id, detailsOf(key));
    return { key, secret };
  }

  /** A token or browser session that lasts as long as its sign-in does. It has no secret yet. */
  async createFrom(tx: Tx, signIn: SignIn, kind: CredentialKind, memberId: string, name?: string): Promise<Credential> {
    const lifetimeMs = (await this.tenants.get(tx)).signInLifetimeSeconds * 1000;
    const expiresAt = after(
      signIn.signedInAt,
      Math.min(lifetimeMs, kind === 'browser' ? BROWSER_SESSION_MS : Infinity),
    );
    const longAgo = after(this.clock.now(), -KEPT_MS);
    await tx.prisma.credential.deleteMany({
      where: { memberId, kind: { notIn: ['key', 'environment'] }, expiresAt: { lt: longAgo } },
    });
    return this.insert(tx, { ...signIn, kind, memberId, name, expiresAt, scopes: [] });
  }

  /** A token for a program, approved by someone who is signed in to a browser. */
  async approve(tx: Tx, by: Principal, kind: 'cli' | 'mcp', name: string): Promise<Credential> {
    if (!isInBrowser(by)) throw forbidden('Only someone who is signed in to a browser can approve this.');
    await this.members.lock(tx, 'shared');
    demandActive(await this.members.get(tx, by.memberId));
    const token = await this.createFrom(tx, await this.signInOf(tx, by), kind, by.memberId, name);
    await this.audit.record(tx, by, 'key.create', token.id, detailsOf(token));
    return token;
  }

  /** The one that it had stops working. */
  async renewSecret(
    tx: Tx,
    { id, kind }: Pick<Credential, 'id' | 'kind'>,
    given?: { secret: string; expiresAt: Date },
  ): Promise<string> {
    const secret = given?.secret ?? newSecret(kind as CredentialKind);
    await tx.prisma.credential.updateMany({
      where: { id },
      data: { secretSha256: sha256(secret), hint: secret.slice(-4), secretExpiresAt: given?.expiresAt },
    });
    return secret;
  }

  async get(tx: Tx, id: string, memberId?: string): Promise<Credential> {
    const credential = await tx.prisma.credential.findFirst({ where: { id, memberId }, include: { member: true } });
    if (!credential) throw notFound('Key');
    return credential;
  }

  /** Ends each one that matches and still works, and says how many that was. */
  async revoke(tx: Tx, by: Doer, where: Prisma.CredentialWhereInput, reason?: string): Promise<number> {
    const ended = await tx.prisma.credential.updateManyAndReturn({
      where: { AND: [where, this.live()] },
      data: { revokedAt: this.clock.now() },
      include: { member: true },
    });
    for (const { id, kind, name, member } of ended) {
      const action = kind === 'browser' ? 'sign_in.end' : 'key.revoke';
      await this.audit.record(tx, by, action, id, { kind, name, owner: member.email, reason });
    }
    return ended.length;
  }

  live(): Prisma.CredentialWhereInput {
    return { revokedAt: null, OR: [{ expiresAt: null }, { expiresAt: { gt: this.clock.now() } }] };
  }

  statusOf({ revokedAt, expiresAt }: Row.Credential): Key['status'] {
    if (revokedAt) return 'revoked';
    return expiresAt && expiresAt <= this.clock.now() ? 'expired' : 'active';
  }

  private async signInOf(tx: Tx, { apiKeyId, proxied }: Principal): Promise<SignIn> {
    if (!apiKeyId) return { ...proxied, signedInAt: this.clock.now() };
    const { issuer, subject, providerSession, signedInAt, revokedAt } = await this.get(tx, apiKeyId);
    if (revokedAt || !signedInAt) throw new AppError('auth_required');
    return { issuer, subject, providerSession, signedInAt };
  }

  private insert(tx: Tx, fields: Omit<Prisma.CredentialCreateManyInput, 'id' | 'createdAt'>): Promise<Credential> {
    return tx.prisma.credential.create({
      data: { ...fields, tenantId: tx.tenantId, id: newId('apiKey'), createdAt: this.clock.now() },
      include: { member: true },
    });
  }
}

function detailsOf({ kind, name, member, role, scopes, workspaceId, expiresAt }: Credential) {
  const limits = { role, scopes, workspace_id: workspaceId, expires_at: expiresAt?.toISOString() ?? null };
  return { kind, name, owner: member.email, ...limits };
}
