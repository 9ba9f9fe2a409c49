import { InvalidGrantError } from '@modelcontextprotocol/sdk/server/auth/errors.js';
import type { OAuthServerProvider } from '@modelcontextprotocol/sdk/server/auth/provider.js';
import type {
  OAuthClientInformationFull as Client,
  OAuthTokenRevocationRequest,
  OAuthTokens,
} from '@modelcontextprotocol/sdk/shared/auth.js';
import { Injectable } from '@nestjs/common';
import { after, Clock, Database, sha256, type Tx } from '#libs/platform';
import type { Principal } from '../access/principal.js';
import { Principals } from '../access/principals.js';
import { Codes, type Code, type CodeKind } from '../credentials/codes.js';
import { Credentials } from '../credentials/credentials.js';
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
      (redirectUri ?? code.redirectUri) === code.redirectUri ? this.exchange(tx, code, 0) : undefined,
    );
  }

  exchangeRefreshToken(client: Client, secret: string): Promise<OAuthTokens> {
    return this.within(client, 'refresh', secret, (tx, code) => this.exchange(tx, code, REUSE_GRACE_MS));
  }

  async revokeToken(_client: Client, { token }: OAuthTokenRevocationRequest): Promise<void> {
    const reason = 'signed out';
    await this.codes.within('refresh', token, (tx, code) => this.revoke(tx, code, reason));
    const holder = await this.principals.ofSecret(token);
    if (holder?.via !== 'mcp' || !holder.apiKeyId) return;
    const id = holder.apiKeyId;
    await this.db.inTenant(holder.tenantId, (tx) => this.credentials.revoke(tx, holder, { id }, reason));
  }

  private async exchange(tx: Tx, code: Code, graceMs: number): Promise<OAuthTokens | undefined> {
    const now = this.clock.now();
    const { id, expiresAt } = code.credential;
    const accessMs = Math.min(ACCESS_MS, Number(expiresAt) - now.getTime());
    const accessToken = await this.codes.redeem(tx, code, after(now, accessMs));
    if (!accessToken) {
      if (code.usedAt && now >= after(code.usedAt, graceMs)) await this.revoke(tx, code, 'a code was used twice');
      return undefined;
    }
    return {
      access_token: accessToken,
      token_type: 'Bearer',
      expires_in: Math.floor(accessMs / 1000),
      refresh_token: await this.codes.create(tx, 'refresh', id, expiresAt ?? now, { clientSha256: code.clientSha256 }),
    };
  }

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
    const result = await this.codes.within(kind, secret, async (tx, code) =>
      code.clientSha256 === sha256(client.client_id) ? work(tx, code) : undefined,
    );
    if (!result) throw invalidGrant();
    return result;
  }
}
