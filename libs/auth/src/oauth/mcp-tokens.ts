import { InvalidGrantError, ServerError } from '@modelcontextprotocol/sdk/server/auth/errors.js';
import type { OAuthServerProvider } from '@modelcontextprotocol/sdk/server/auth/provider.js';
import type {
  OAuthClientInformationFull as Client,
  OAuthTokenRevocationRequest,
  OAuthTokens,
} from '@modelcontextprotocol/sdk/shared/auth.js';
import { Injectable } from '@nestjs/common';
import { after, AppError, Clock, currentOrigin, Database, Log, sha256, type Tx } from '#libs/platform';
import type { Principal } from '../access/principal.js';
import { Principals } from '../access/principals.js';
import { Codes, type Code, type CodeKind } from '../credentials/codes.js';
import { Credentials } from '../credentials/credentials.js';
import { derivedSecret } from '../credentials/secrets.js';
import { doerOf } from '../sign-in/admission.js';
import { mcpClients } from './mcp-clients.js';

const CODE_MS = 300_000;
const ACCESS_MS = 3_600_000;
/** A client that refreshes twice at once is clumsy. One that does so a minute apart is two clients. */
const REUSE_GRACE_MS = 60_000;

const invalidGrant = (): Error =>
  new InvalidGrantError('The code or token has expired, has been used, or is not yours.');

/** The storage behind the MCP SDK's token, registration and revocation handlers. */
@Injectable()
export class McpTokens implements Omit<OAuthServerProvider, 'authorize' | 'verifyAccessToken'> {
  readonly clientsStore = mcpClients;

  constructor(
    private readonly db: Database,
    private readonly principals: Principals,
    private readonly credentials: Credentials,
    private readonly codes: Codes,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /** Gives the authorization code. */
  approve(by: Principal, client: Client, redirectUri: string, challenge: string): Promise<string> {
    return this.db.inTenant(by.tenantId, async (tx) => {
      const token = await this.credentials.approve(tx, by, 'mcp', client.client_name ?? '');
      const binding = { clientSha256: sha256(client.client_id), redirectUri, challenge };
      return this.codes.create(tx, 'authorization', token.id, after(this.clock.now(), CODE_MS), binding);
    });
  }

  challengeForAuthorizationCode(client: Client, secret: string): Promise<string> {
    return this.within(client, 'authorization', secret, (_, code) => Promise.resolve(code.challenge));
  }

  exchangeAuthorizationCode(
    client: Client,
    secret: string,
    _verifier?: string,
    redirectUri?: string,
  ): Promise<OAuthTokens> {
    return this.within(client, 'authorization', secret, async (tx, code) =>
      (redirectUri ?? code.redirectUri) === code.redirectUri ? this.exchange(tx, code, secret) : undefined,
    );
  }

  exchangeRefreshToken(client: Client, secret: string): Promise<OAuthTokens> {
    return this.within(client, 'refresh', secret, (tx, code) => this.refresh(tx, code, secret));
  }

  revokeToken(_client: Client, { token }: OAuthTokenRevocationRequest): Promise<void> {
    return this.signOut(token).catch(this.reportFailure);
  }

  private async signOut(token: string): Promise<void> {
    const reason = 'signed out';
    await this.codes.within('refresh', token, (tx, code) => this.revoke(tx, code, reason));
    const holder = await this.principals.ofSecret(token);
    if (holder?.via !== 'mcp' || !holder.apiKeyId) return;
    const id = holder.apiKeyId;
    await this.db.inTenant(holder.tenantId, (tx) => this.credentials.revoke(tx, holder, { id }, reason));
  }

  /**
   * A client whose calls all meet an expired token refreshes once for each. Each pair of tokens follows from the one
   * before, so for a minute they can all be given the same pair, and none spoils another's.
   */
  private async refresh(tx: Tx, code: Code, secret: string): Promise<OAuthTokens | undefined> {
    const isRecent = (time: Date | null): boolean => time !== null && this.clock.now() < after(time, REUSE_GRACE_MS);
    const { secretExpiresAt } = code.credential;
    if (isRecent(code.usedAt)) return this.pairOf(code, derivedSecret('code', secret, code.salt));
    if (!code.usedAt && isRecent(secretExpiresAt && after(secretExpiresAt, -ACCESS_MS)))
      return this.pairOf(code, secret);
    return this.exchange(tx, code, secret);
  }

  private async exchange(tx: Tx, code: Code, secret: string): Promise<OAuthTokens | undefined> {
    if (code.usedAt) {
      await this.revoke(tx, code, 'a code was used twice');
      return undefined;
    }
    const now = this.clock.now();
    const next = derivedSecret('code', secret, code.salt);
    const pair = this.pairOf(code, next);
    await this.codes.redeem(tx, code, { secret: pair.access_token, expiresAt: after(now, ACCESS_MS) });
    const binding = { secretSha256: sha256(next), clientSha256: code.clientSha256 };
    await this.codes.create(tx, 'refresh', code.credentialId, code.credential.expiresAt ?? now, binding);
    return pair;
  }

  private pairOf({ credential }: Code, refreshToken: string): OAuthTokens {
    const leftMs = Number(credential.expiresAt) - this.clock.now().getTime();
    return {
      access_token: derivedSecret('mcp', refreshToken),
      token_type: 'Bearer',
      expires_in: Math.floor(Math.min(ACCESS_MS - REUSE_GRACE_MS, leftMs) / 1000),
      refresh_token: refreshToken,
    };
  }

  /** The SDK would turn any other error into a bare 500, and log nothing. */
  private readonly reportFailure = (error: unknown): never => {
    this.log.error('request failed', { error });
    throw new ServerError(`${AppError.from(error).message} Request ${currentOrigin()?.requestId}.`);
  };

  private revoke(tx: Tx, { credential: { id, member } }: Code, reason: string): Promise<number> {
    return this.credentials.revoke(tx, doerOf(member, id), { id }, reason);
  }

  /** Refuses after the commit, so that a revocation stands. */
  private async within<Result>(
    client: Client,
    kind: CodeKind,
    secret: string,
    work: (tx: Tx, code: Code) => Promise<Result | null | undefined>,
  ): Promise<Result> {
    const result = await this.codes
      .within(kind, secret, async (tx, code) =>
        code.clientSha256 === sha256(client.client_id) ? work(tx, code) : undefined,
      )
      .catch(this.reportFailure);
    if (!result) throw invalidGrant();
    return result;
  }
}
