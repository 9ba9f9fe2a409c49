import { Controller, Get, Post, Req, Res, UseFilters } from '@nestjs/common';
import { ApiExcludeEndpoint } from '@nestjs/swagger';
import type { Request, Response } from 'express';
import { Database, html, Operation, Public, sendPage, Site, TakesForm } from '#libs/platform';
import { Authenticator } from '../access/authenticator.js';
import { Cookies, SESSION_COOKIE } from '../access/cookies.js';
import { Caller, Requires } from '../access/decorators.js';
import type { Principal } from '../access/principal.js';
import { Credentials } from '../credentials/credentials.js';
import { Tenants } from '../tenants/tenants.js';
import { PageErrorFilter, signedInAs } from './pages.js';

@Controller()
export class HomeController {
  constructor(
    private readonly db: Database,
    private readonly authenticator: Authenticator,
    private readonly tenants: Tenants,
    private readonly credentials: Credentials,
    private readonly cookies: Cookies,
    private readonly site: Site,
  ) {}

  /** Public, so that someone who has just signed out is not sent to the provider and straight back in. */
  @Get()
  @Public()
  @ApiExcludeEndpoint()
  @UseFilters(PageErrorFilter)
  async home(@Req() request: Request, @Res() response: Response): Promise<void> {
    const caller = await this.authenticator.identify(request, response);
    if (!caller) {
      return sendPage(
        response,
        'You are signed out',
        html`<p><a class="button primary" href="/auth/login">Sign in</a></p>`,
      );
    }
    const { slug } = await this.db.inTenant(caller.tenantId, (tx) => this.tenants.get(tx));
    const url = this.site.urlFor(request);
    const signOut = html`<form method="post" action="/auth/logout"><button>Sign out</button></form>`;
    const body = html`${signedInAs(caller, slug, '/')}
      <p>To record and brief the agents on your machine:</p>
      <pre>${`carryover login ${url} --tenant ${slug}\ncarryover connect`}</pre>
      <p>For an MCP client, the address is:</p>
      <pre>${url}/mcp</pre>
      ${caller.via === 'browser' && signOut}`;
    sendPage(response, 'You are signed in', body);
  }

  @Post('auth/logout')
  @Requires('self')
  @TakesForm()
  @Operation('End the browser session or token that this request is made with. An API key is left as it is')
  async logout(@Caller() caller: Principal, @Res() response: Response): Promise<void> {
    const { tenantId, apiKeyId: id, via } = caller;
    const ends = id !== null && via !== 'key';
    if (ends) await this.db.inTenant(tenantId, (tx) => this.credentials.revoke(tx, caller, { id }, 'signed out'));
    if (via !== 'browser') return void response.json({ type: 'signed_out', ended: ends });
    this.cookies.clear(response, SESSION_COOKIE);
    response.redirect(303, '/');
  }
}
