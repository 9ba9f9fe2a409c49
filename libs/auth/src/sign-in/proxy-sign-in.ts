import { Injectable } from '@nestjs/common';
import type { Request } from 'express';
import { Email } from '#libs/contract';
import { after, AppError, Clock, Config, Database, isInRanges, type Tx } from '#libs/platform';
import type { Principal } from '../access/principal.js';
import { Principals } from '../access/principals.js';
import { AuditLog } from '../audit/audit-log.js';
import { BROWSER_SESSION_MS } from '../credentials/credentials.js';
import type { Member } from '../members/member.js';
import { Members } from '../members/members.js';
import { WorkspaceMembers } from '../members/workspace-members.js';
import { Tenants } from '../tenants/tenants.js';
import { Admission, doerOf, refusalOf } from './admission.js';
import { textOf, type Person } from './person.js';

/** Takes an authenticating proxy's word for who is calling. */
@Injectable()
export class ProxySignIn {
  constructor(
    private readonly config: Config,
    private readonly db: Database,
    private readonly tenants: Tenants,
    private readonly admission: Admission,
    private readonly members: Members,
    private readonly workspaces: WorkspaceMembers,
    private readonly principals: Principals,
    private readonly audit: AuditLog,
    private readonly clock: Clock,
  ) {}

  async identify(request: Request): Promise<Principal | undefined> {
    const { proxyAuthTenant, trustedProxies } = this.config;
    // The socket's peer, and not `request.ip`, which a header can change.
    if (!proxyAuthTenant || !isInRanges(request.socket.remoteAddress ?? '', trustedProxies)) return undefined;
    const person = personOf(request);
    if (!person) return undefined;
    const tenantId = await this.tenants.findId(proxyAuthTenant);
    if (!tenantId) throw new Error(`CARRYOVER_PROXY_AUTH_TENANT names ${proxyAuthTenant}, which does not exist.`);

    const role = /^(true|1|yes)$/i.test(header(request, 'admin') ?? '') ? 'admin' : 'member';
    const outcome = await this.db.inTenant(tenantId, async (tx) => {
      const member = await this.admit(tx, person, role);
      const { issuer, subject } = person;
      return member instanceof AppError ? member : this.principals.ofProxied(tx, member.id, { issuer, subject });
    });
    if (outcome instanceof AppError) throw outcome;
    return outcome;
  }

  /** Every request carries the headers, but only the first in a long while counts as a sign-in. */
  private async admit(tx: Tx, person: Person, role: 'admin' | 'member'): Promise<Member | AppError> {
    const known = await this.admission.known(tx, person);
    if (known?.deactivatedAt) return refusalOf('deactivated', person);
    const isSignedIn = known?.lastSignInAt && this.clock.now() < after(known.lastSignInAt, BROWSER_SESSION_MS);
    if (isSignedIn && (known.ruleRole === role || (await this.members.keepsRuleRole(tx, known)))) return known;

    const member = await this.admission.admit(tx, person, { role, workspaceIds: [] });
    if (member instanceof AppError) return member;
    if (!known) await this.workspaces.add(tx, 'provider', member, await this.workspaces.idsOf(tx, ['default']));
    if (!isSignedIn) await this.audit.record(tx, doerOf(member, null), 'sign_in.succeed', member.id, { by: 'proxy' });
    return member;
  }
}

/** A header that came twice was not set by the proxy alone, and counts as missing. */
function header(request: Request, name: string): string | undefined {
  const [value, second] = request.headersDistinct[`x-carryover-${name}`] ?? [];
  // Node reads a header's bytes as Latin-1, and proxies send UTF-8.
  return value && second === undefined ? textOf(Buffer.from(value, 'latin1').toString()) : undefined;
}

function personOf(request: Request): Person | undefined {
  const [issuer, subject] = [header(request, 'issuer'), header(request, 'subject')];
  if (!issuer || !subject) return undefined;
  const email = Email.safeParse(header(request, 'email')).data;
  return { issuer, subject, email, name: header(request, 'name') ?? null, groups: [] };
}
