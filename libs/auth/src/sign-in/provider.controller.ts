import { Body, Controller, Delete, Get, HttpCode, Param, Post, Put, Req } from '@nestjs/common';
import { ApiExcludeEndpoint } from '@nestjs/swagger';
import type { Request } from 'express';
import { z } from 'zod';
import { IdentityProvider, SetIdentityProvider } from '#libs/contract';
import { notFound, Operation, Public, Site, TakesForm } from '#libs/platform';
import { Caller, Requires, SignInStep } from '../access/decorators.js';
import type { Principal } from '../access/principal.js';
import { BackchannelLogout } from './backchannel-logout.js';
import { ProviderService } from './provider.service.js';
import { Providers } from './providers.js';

const Logout = z.object({ logout_token: z.string() });

@Controller()
export class ProviderController {
  constructor(
    private readonly service: ProviderService,
    private readonly providers: Providers,
    private readonly logout: BackchannelLogout,
    private readonly site: Site,
  ) {}

  @Get('v1/identity_provider')
  @Requires('tenant.administer')
  @Operation('Which identity provider signs people in to the tenant', IdentityProvider)
  get(@Caller() caller: Principal, @Req() request: Request): Promise<IdentityProvider> {
    return this.service.get(caller, this.site.urlFor(request));
  }

  @Put('v1/identity_provider')
  @Requires('tenant.administer')
  @Operation("Give the tenant an identity provider of its own, in place of the installation's", IdentityProvider)
  set(
    @Caller() caller: Principal,
    @Body({ schema: SetIdentityProvider }) body: SetIdentityProvider,
    @Req() request: Request,
  ): Promise<IdentityProvider> {
    return this.service.set(caller, body, this.site.urlFor(request));
  }

  @Delete('v1/identity_provider')
  @Requires('tenant.administer')
  @Operation("Go back to the installation's identity provider", IdentityProvider)
  remove(@Caller() caller: Principal, @Req() request: Request): Promise<IdentityProvider> {
    return this.service.remove(caller, this.site.urlFor(request));
  }

  @Post(['auth/backchannel-logout', 'auth/backchannel-logout/:tenant'])
  @Public()
  @TakesForm()
  @SignInStep('automatic')
  @HttpCode(200)
  @ApiExcludeEndpoint()
  async receiveLogout(
    @Param('tenant') slug: string | undefined,
    @Body({ schema: Logout }) body: z.infer<typeof Logout>,
  ): Promise<void> {
    const provider = await this.providers.find(slug);
    if (!provider) throw notFound('Identity provider');
    await this.logout.receive(provider, body.logout_token);
  }
}
