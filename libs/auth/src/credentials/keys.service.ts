import { Injectable } from '@nestjs/common';
import {
  isAtLeast,
  permissionsOf,
  Scope,
  type CreatedKey,
  type CreateEnvironmentKey,
  type CreateKey,
  type Key,
  type ListKeys,
  type Page,
  type Role,
} from '#libs/contract';
import { byCreation, Clock, Database, forbidden, invalid, mapPage, notFound, type Tx } from '#libs/platform';
import { can, demand } from '../access/permissions.js';
import type { Principal } from '../access/principal.js';
import type { Member } from '../members/member.js';
import { Members } from '../members/members.js';
import { TeamChanges } from '../members/team-changes.js';
import { WorkspaceMembers } from '../members/workspace-members.js';
import { Credentials, type Credential, type KeyLimits } from './credentials.js';

@Injectable()
export class KeysService {
  constructor(
    private readonly db: Database,
    private readonly credentials: Credentials,
    private readonly changes: TeamChanges,
    private readonly members: Members,
    private readonly workspaces: WorkspaceMembers,
    private readonly clock: Clock,
  ) {}

  create(caller: Principal, request: CreateKey): Promise<CreatedKey> {
    if (request.service_account) demand(caller, 'tenant.administer');
    return this.changes.make(caller, async (tx) => {
      const owner = await this.members.get(tx, request.service_account ?? caller.memberId);
      if (request.service_account && owner.kind !== 'service') {
        throw refusal('service_account', 'is a person, and people make their own keys');
      }
      const { key, secret } = await this.credentials.createKey(tx, caller, owner, {
        name: request.name,
        ...rightsOf(caller, owner, request),
        workspaceId: request.workspace && (await this.workspaceOf(tx, owner, request.workspace)),
        expiresAt: this.expiryOf(caller, request),
      });
      return { ...this.present(key), key: secret };
    });
  }

  /** `find` gives the environment that it is for, under the lock that keeps the caller from being removed meanwhile. */
  createForRunner(
    caller: Principal,
    request: CreateEnvironmentKey,
    find: (tx: Tx) => Promise<{ id: string; workspaceId: string }>,
  ): Promise<CreatedKey> {
    return this.changes.make(caller, async (tx) => {
      const { id: environmentId, workspaceId } = await find(tx);
      demand(caller, 'key.manage');
      const { key, secret } = await this.credentials.createKey(
        tx,
        caller,
        await this.members.get(tx, caller.memberId),
        {
          name: request.name ?? environmentId,
          scopes: ['session.use'],
          workspaceId,
          runnerGrant: { environmentId },
          expiresAt: this.expiryOf(caller, request),
        },
      );
      return { ...this.present(key), key: secret };
    });
  }

  list(caller: Principal, query: ListKeys): Promise<Page<Key>> {
    demandOwnSay(caller);
    if (query.scope === 'all' || query.member) demand(caller, 'tenant.administer');
    return this.db.inTenant(caller.tenantId, async (tx) => {
      const own = query.scope === 'mine' ? caller.memberId : undefined;
      const memberId = query.member ? (await this.members.get(tx, query.member)).id : own;
      const paged = byCreation(query);
      const rows = await tx.prisma.credential.findMany({
        where: {
          memberId,
          // A work item's token is the server's affair, and is listed only when asked for.
          kind: query.kind ?? { not: 'work' },
          secretSha256: { not: null },
          ...(query.include_ended ? {} : this.credentials.live()),
          ...paged.where,
        },
        include: { member: true },
        ...paged.args,
      });
      return mapPage(paged.toPage(rows), (row) => this.present(row));
    });
  }

  revoke(caller: Principal, id: string): Promise<Key> {
    demandOwnSay(caller);
    return this.db.inTenant(caller.tenantId, async (tx) => {
      await this.credentials.get(tx, id, can(caller, 'tenant.administer') ? undefined : caller.memberId);
      await this.credentials.revoke(tx, caller, { id });
      return this.present(await this.credentials.get(tx, id));
    });
  }

  present(credential: Credential): Key {
    return {
      id: credential.id,
      type: 'key',
      kind: credential.kind as Key['kind'],
      name: credential.name,
      hint: credential.hint ?? '',
      owner: { id: credential.memberId, email: credential.member.email },
      role: credential.role as Role | null,
      scopes: credential.scopes.length > 0 ? (credential.scopes as Scope[]) : null,
      workspace_id: credential.workspaceId,
      status: this.credentials.statusOf(credential),
      created_at: credential.createdAt.toISOString(),
      expires_at: credential.expiresAt?.toISOString() ?? null,
      last_used_at: credential.lastUsedAt?.toISOString() ?? null,
      revoked_at: credential.revokedAt?.toISOString() ?? null,
    };
  }

  private async workspaceOf(tx: Tx, owner: Member, name: string): Promise<string> {
    const [id] = await this.workspaces.idsOf(tx, [name]);
    if (!id || !(await this.members.findInWorkspace(tx, id, owner.id))) throw notFound('Workspace');
    return id;
  }

  /** A key that is made with a key does not outlast it. */
  private expiryOf(caller: Principal, { expires_at }: CreateKey): Date | null {
    const latest = caller.via === 'key' ? caller.expiresAt : null;
    if (!expires_at) return latest;
    const expiresAt = new Date(expires_at);
    if (expiresAt <= this.clock.now()) throw refusal('expires_at', 'must be in the future');
    if (latest && expiresAt > latest) throw refusal('expires_at', 'must not be after the expiry of the key in use');
    return expiresAt;
  }
}

/** Anyone who has signed in, a viewer too, can see and end their own sign-ins. */
function demandOwnSay(caller: Principal): void {
  if (caller.via === 'key') demand(caller, 'key.manage');
}

/** A key can never do what the credential that made it cannot. */
function rightsOf(caller: Principal, owner: Member, request: CreateKey): Pick<KeyLimits, 'role' | 'scopes'> {
  const highest = isAtLeast(owner.role, caller.role) ? caller.role : (owner.role ?? 'viewer');
  const role = request.role ?? highest;
  if (!isAtLeast(highest, role)) throw forbidden(`The key's role can be ${highest} at most.`);

  const granted = permissionsOf(role, request.scopes ?? [], request.workspace !== undefined);
  const useless = request.scopes?.find((scope) => !granted.includes(scope));
  if (useless) {
    const holder = permissionsOf(role, [], false).includes(useless) ? 'a key for one workspace' : `the role ${role}`;
    throw refusal('scopes', `${holder} cannot have ${useless}`);
  }
  if (granted.every((scope) => can(caller, scope))) return { role, scopes: request.scopes };
  for (const scope of request.scopes ?? []) demand(caller, scope);
  return { role, scopes: Scope.options.filter((scope) => can(caller, scope)) };
}

function refusal(field: keyof CreateKey, message: string): Error {
  return invalid([{ path: [field], message }]);
}
