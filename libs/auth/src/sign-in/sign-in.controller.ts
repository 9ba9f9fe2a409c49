import { Controller, Get, Param, Query, Req, Res, UseFilters } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { Request, Response } from 'express';
import { z } from 'zod';
import { label, Slug } from '#libs/contract';
import { html, Public, sendPage, Site, type Html } from '#libs/platform';
import { Cookies, SESSION_COOKIE } from '../access/cookies.js';
import { SignInStep } from '../access/decorators.js';
import { BROWSER_SESSION_MS } from '../credentials/credentials.js';
import { Tenants } from '../tenants/tenants.js';
import { BrowserSessions } from './browser-sessions.js';
import { signInFailed } from './failures.js';
import { Errand, OidcFlow } from './oidc-flow.js';
import { hiddenFields, loginPath, PageErrorFilter } from './pages.js';
import { Providers, type Provider } from './providers.js';

/** An empty tenant, from the form, asks for the installation's provider. */
const Login = Errand.extend({
  tenant: z
    .string()
    .trim()
    .toLowerCase()
    .pipe(Slug.or(z.literal('')))
    .optional(),
});
const Link = Errand.extend({ code: label() });

@Controller('auth')
@ApiExcludeController()
@UseFilters(PageErrorFilter)
export class SignInController {
  constructor(
    private readonly providers: Providers,
    private readonly tenants: Tenants,
    private readonly flow: OidcFlow,
    private readonly sessions: BrowserSessions,
    private readonly cookies: Cookies,
    private readonly site: Site,
  ) {}

  @Get('login')
  @Public()
  @SignInStep('by hand')
  async login(
    @Query({ schema: Login }) { tenant, return_to }: z.infer<typeof Login>,
    @Req() request: Request,
    @Res() response: Response,
  ): Promise<void> {
    // The provider sends the browser back to the server's own address, so the flow's cookie must be set there.
    const site = new URL(this.site.urlFor(request));
    if (request.hostname !== site.hostname && !('moved' in request.query)) {
      return response.redirect(
        `${site.origin}${request.originalUrl}${request.originalUrl.includes('?') ? '&' : '?'}moved`,
      );
    }

    const shared = await this.providers.find(undefined);
    const withOwn = tenant === undefined ? await this.providers.tenantsWithOwn() : [];
    // One tenant's admin must not choose where the people of another are sent.
    if (withOwn.length > 0 && (shared || (await this.tenants.areSeveral())))
      return sendPage(response, 'Sign in', tenantForm(return_to, shared));
    const provider = (await this.providers.find(tenant || withOwn[0])) ?? shared;
    if (!provider) return sendPage(response.status(404), 'Sign in', NO_PROVIDER);
    await this.flow.start(provider, { tenant: tenant || undefined, return_to }, request, response);
  }

  @Get(['callback', 'callback/:tenant'])
  @Public()
  @SignInStep('by hand')
  async callback(
    @Param('tenant') slug: string | undefined,
    @Req() request: Request,
    @Res() response: Response,
  ): Promise<void> {
    const provider = await this.providers.find(slug);
    if (!provider) throw signInFailed('No identity provider is set up for this address.');
    const { person, errand } = await this.flow.finish(provider, request, response);
    const tenant = await this.sessions.tenantFor(provider, person, errand.tenant);
    if ('id' in tenant) return this.enter(response, await this.sessions.start(tenant.id, person), errand);

    // Each link goes through the provider again, which by now asks nothing. So no half-made sign-in is stored.
    const links = tenant.choices.map(({ slug, hasJoined }) => {
      const link = html`<a href="${loginPath(errand.return_to, slug)}">${slug}</a>`;
      return html`<li>${link}${!hasJoined && ', which you have not joined yet'}</li>`;
    });
    const body = html`<p>Its admins can read what you record there.</p>
      <ul>
        ${links}
      </ul>`;
    sendPage(response, 'Choose your tenant', body);
  }

  @Get('link')
  @Public()
  @SignInStep('by hand')
  async link(
    @Query({ schema: Link }) query: z.infer<typeof Link>,
    @Req() request: Request,
    @Res() response: Response,
  ): Promise<void> {
    // A program that only looks at the link must not use it up.
    if (request.method === 'HEAD') return void response.end();
    this.enter(response, await this.sessions.startByLink(query.code), query);
  }

  private enter(response: Response, secret: string, { return_to }: Errand): void {
    this.cookies.write(response, SESSION_COOKIE, secret, BROWSER_SESSION_MS);
    response.redirect(303, return_to);
  }
}

const NO_PROVIDER = html`<p>No identity provider is set up for this. Whoever runs the server can make you a link:</p>
  <pre>carryover admin login-link --tenant NAME --user EMAIL</pre>
  <p>Open it in this browser, then come back to the page that sent you here.</p>`;

function tenantForm(returnTo: string, shared: Provider | undefined): Html {
  return html`<form action="/auth/login">
      ${hiddenFields({ return_to: returnTo })}
      <label for="tenant">Your tenant's name</label>
      <input id="tenant" name="tenant" required autofocus autocapitalize="none" />
      <button class="primary">Continue</button>
    </form>
    ${shared && html`<p><a href="${loginPath(returnTo)}&tenant=">Sign in with this server's own provider</a></p>`}`;
}
