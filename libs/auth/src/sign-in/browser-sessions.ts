import { Injectable } from '@nestjs/common';
import { after, AppError, Clock, Database, type Tx } from '#libs/platform';
import { AuditLog } from '../audit/audit-log.js';
import { Codes } from '../credentials/codes.js';
import { Credentials } from '../credentials/credentials.js';
import { traitsOf } from '../members/group-rules.js';
import { demandActive, type Member } from '../members/member.js';
import { Tenants } from '../tenants/tenants.js';
import { Admission, doerOf, refusalOf } from './admission.js';
import { signInFailed } from './failures.js';
import type { Person } from './person.js';
import type { Provider } from './providers.js';

const LINK_LIFETIME_MS = 15 * 60_000;

interface Tie {
  id: string;
  slug: string;
  hasJoined: boolean;
  deactivated: boolean;
}

/** The two ways to a browser session's secret: a provider's word, and an operator's link. */
@Injectable()
export class BrowserSessions {
  constructor(
    private readonly db: Database,
    private readonly tenants: Tenants,
    private readonly admission: Admission,
    private readonly credentials: Credentials,
    private readonly codes: Codes,
    private readonly audit: AuditLog,
    private readonly clock: Clock,
  ) {}

  /** The tenant that a person is signing in to, or those to choose from. A tenant's provider only ever gives its own. */
  async tenantFor(
    provider: Provider,
    person: Person,
    asked: string | undefined,
  ): Promise<{ id: string } | { choices: Tie[] }> {
    if (provider.tenant) return provider.tenant;
    const { issuer, subject, email, groups } = person;
    const ties = await this.db.withoutTenant(
      (tx) => tx.sql<Tie>`
        SELECT * FROM list_tenants_of_person(${issuer}, ${subject}, ${email}, ${traitsOf(groups, email)}, ${this.clock.now()})`,
    );
    const wanted = ties.filter(({ slug }) => slug === (asked ?? slug));
    const choices = wanted.filter(({ deactivated }) => !deactivated);
    const first = choices[0] ?? wanted[0];
    if (!first) throw refusalOf('not_invited', person);
    // Any tenant can invite anyone, so where there are several, nobody joins one that they have not named.
    const isPlain = first.hasJoined || asked !== undefined || (await this.tenants.list()).length === 1;
    return isPlain && choices.length <= 1 ? first : { choices };
  }

  async start(tenantId: string, person: Person): Promise<string> {
    const { issuer, subject, providerSession } = person;
    const outcome = await this.db.inTenant(tenantId, async (tx) => {
      const member = await this.admission.admit(tx, person);
      if (member instanceof AppError) return member;
      const signIn = { issuer, subject, providerSession, signedInAt: this.clock.now() };
      const session = await this.credentials.createFrom(tx, signIn, 'browser', member.id);
      await this.audit.record(tx, doerOf(member, session.id), 'sign_in.succeed', member.id, { by: 'provider', issuer });
      return this.credentials.renewSecret(tx, session);
    });
    if (outcome instanceof AppError) throw outcome;
    return outcome;
  }

  /** Under `Members.lock`. */
  async createLink(tx: Tx, member: Member): Promise<{ code: string; expiresAt: Date }> {
    demandActive(member);
    const now = this.clock.now();
    const session = await this.credentials.createFrom(tx, { signedInAt: now }, 'browser', member.id);
    const expiresAt = after(now, LINK_LIFETIME_MS);
    await this.audit.record(tx, 'operator', 'sign_in.link', member.id, { email: member.email });
    return { code: await this.codes.create(tx, 'link', session.id, expiresAt), expiresAt };
  }

  async startByLink(linkCode: string): Promise<string> {
    const secret = await this.codes.within('link', linkCode, async (tx, code) => {
      if (code.usedAt) return undefined;
      const { id, member } = code.credential;
      await tx.prisma.member.updateMany({ where: { id: member.id }, data: { lastSignInAt: this.clock.now() } });
      await this.audit.record(tx, doerOf(member, id), 'sign_in.succeed', member.id, { by: 'link' });
      return this.codes.redeem(tx, code);
    });
    if (!secret) throw signInFailed('This link has expired or has been used. Ask the operator for a new one.');
    return secret;
  }
}
