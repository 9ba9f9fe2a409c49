import { redirectUriMatches } from '@modelcontextprotocol/sdk/server/auth/handlers/authorize.js';
import type { OAuthClientInformationFull } from '@modelcontextprotocol/sdk/shared/auth.js';
import { Body, Controller, Get, Post, Query, Req, Res, UseFilters } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { Request, Response } from 'express';
import { z } from 'zod';
import { label } from '#libs/contract';
import { Database, html, invalid, isLoopbackHost, sendPage, Site, TakesForm } from '#libs/platform';
import { Caller, Requires, SignInStep } from '../access/decorators.js';
import type { Principal } from '../access/principal.js';
import { Decision, DECISION_BUTTONS, hiddenFields, PageErrorFilter, signedInAs } from '../sign-in/pages.js';
import { Tenants } from '../tenants/tenants.js';
import { findMcpClient } from './mcp-clients.js';
import { McpTokens } from './mcp-tokens.js';

const Authorization = z.object({
  response_type: z.literal('code'),
  client_id: z.string(),
  redirect_uri: label(1024).optional(),
  code_challenge: z.string().regex(/^[\w-]{43}$/, 'must be a SHA-256 in base64url'),
  code_challenge_method: z.literal('S256'),
  state: z.string().optional(),
  resource: z.string().optional(),
});
type Authorization = z.infer<typeof Authorization>;

const Verdict = Authorization.extend({ decision: Decision });

/** Where a person lets an MCP client act as them. A fault is shown here and never redirected: anyone can be a client. */
@Controller('oauth/authorize')
@ApiExcludeController()
@UseFilters(PageErrorFilter)
export class ConsentController {
  constructor(
    private readonly db: Database,
    private readonly tenants: Tenants,
    private readonly tokens: McpTokens,
    private readonly site: Site,
  ) {}

  @Get()
  @Requires('self')
  @SignInStep('by hand')
  async ask(
    @Caller() caller: Principal,
    @Query({ schema: Authorization }) asked: Authorization,
    @Req() request: Request,
    @Res() response: Response,
  ): Promise<void> {
    const { client, redirectUri } = this.check(asked, request);
    const { slug } = await this.db.inTenant(caller.tenantId, (tx) => this.tenants.get(tx));
    const body = html`<p>
        A program that calls itself <strong>${client.client_name}</strong> asks to use memory, sessions and handoffs as
        you.
      </p>
      <p>
        Your approval goes to <strong>${destinationOf(new URL(redirectUri))}</strong>. Approve only if you started this.
      </p>
      ${signedInAs(caller, slug, request.originalUrl)}
      <form method="post" action="/oauth/authorize">${hiddenFields(asked)} ${DECISION_BUTTONS}</form>`;
    sendPage(response, 'Connect this MCP client?', body);
  }

  @Post()
  @Requires('self')
  @TakesForm()
  @SignInStep('by hand')
  async decide(
    @Caller() caller: Principal,
    @Body({ schema: Verdict }) verdict: z.infer<typeof Verdict>,
    @Req() request: Request,
    @Res() response: Response,
  ): Promise<void> {
    const { client, redirectUri } = this.check(verdict, request);
    const target = new URL(redirectUri);
    if (verdict.decision === 'deny') target.searchParams.set('error', 'access_denied');
    else
      target.searchParams.set('code', await this.tokens.approve(caller, client, redirectUri, verdict.code_challenge));
    if (verdict.state !== undefined) target.searchParams.set('state', verdict.state);
    response.redirect(303, target.href);
  }

  private check(asked: Authorization, request: Request): { client: OAuthClientInformationFull; redirectUri: string } {
    const refusal = (field: keyof Authorization, message: string): Error => invalid([{ path: [field], message }]);
    const client = findMcpClient(asked.client_id);
    if (!client) throw refusal('client_id', 'is not a client of this server. Have the program register again');

    const registered = client.redirect_uris;
    const redirectUri = asked.redirect_uri ?? (registered.length === 1 ? registered[0] : undefined);
    if (!redirectUri || !registered.some((uri) => redirectUriMatches(redirectUri, uri))) {
      throw refusal('redirect_uri', 'is not one that this client registered');
    }
    const url = this.site.urlFor(request);
    if (asked.resource && ![url, `${url}/mcp`].includes(asked.resource.replace(/\/$/, ''))) {
      throw refusal('resource', `must be ${url}/mcp`);
    }
    return { client, redirectUri };
  }
}

function destinationOf({ protocol, host, hostname }: URL): string {
  if (!/^https?:$/.test(protocol)) return `the app that opens ${protocol} links`;
  return isLoopbackHost(hostname) ? 'a program on this computer' : host;
}
