import { clientRegistrationHandler } from '@modelcontextprotocol/sdk/server/auth/handlers/register.js';
import { revocationHandler } from '@modelcontextprotocol/sdk/server/auth/handlers/revoke.js';
import { tokenHandler } from '@modelcontextprotocol/sdk/server/auth/handlers/token.js';
import type { OAuthServerProvider } from '@modelcontextprotocol/sdk/server/auth/provider.js';
import type { OAuthMetadata, OAuthProtectedResourceMetadata } from '@modelcontextprotocol/sdk/shared/auth.js';
import { Controller, Get, Post, Req, Res } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { Request, RequestHandler, Response } from 'express';
import { Public, Site, TakesForm } from '#libs/platform';
import { SignInStep } from '../access/decorators.js';
import { mcpClients } from './mcp-clients.js';
import { McpTokens } from './mcp-tokens.js';

/** The OAuth server that MCP clients talk to. The SDK's own rate limits count in one process, so ours replace them. */
@Controller()
@ApiExcludeController()
export class OAuthController {
  private readonly handlers: Record<'register' | 'token' | 'revoke', RequestHandler>;

  constructor(
    private readonly site: Site,
    tokens: McpTokens,
  ) {
    // These handlers never call the two methods that it lacks.
    const provider = tokens as unknown as OAuthServerProvider;
    this.handlers = {
      register: clientRegistrationHandler({ clientsStore: mcpClients, clientIdGeneration: false, rateLimit: false }),
      token: tokenHandler({ provider, rateLimit: false }),
      revoke: revocationHandler({ provider, rateLimit: false }),
    };
  }

  @Get(['.well-known/oauth-protected-resource/mcp', '.well-known/oauth-protected-resource'])
  @Public()
  describeResource(@Req() request: Request): OAuthProtectedResourceMetadata {
    const url = this.site.urlFor(request);
    return {
      resource: `${url}/mcp`,
      resource_name: 'Carryover',
      authorization_servers: [url],
      bearer_methods_supported: ['header'],
    };
  }

  @Get('.well-known/oauth-authorization-server')
  @Public()
  describeServer(@Req() request: Request): OAuthMetadata {
    const url = this.site.urlFor(request);
    return {
      issuer: url,
      authorization_endpoint: `${url}/oauth/authorize`,
      token_endpoint: `${url}/oauth/token`,
      registration_endpoint: `${url}/oauth/register`,
      revocation_endpoint: `${url}/oauth/revoke`,
      response_types_supported: ['code'],
      grant_types_supported: ['authorization_code', 'refresh_token'],
      code_challenge_methods_supported: ['S256'],
      token_endpoint_auth_methods_supported: ['none'],
      revocation_endpoint_auth_methods_supported: ['none'],
    };
  }

  @Post('oauth/register')
  @Public()
  @SignInStep('by hand')
  register(@Req() request: Request, @Res() response: Response): Promise<void> {
    return delegate(this.handlers.register, request, response);
  }

  @Post('oauth/token')
  @Public()
  @TakesForm()
  @SignInStep('automatic')
  token(@Req() request: Request, @Res() response: Response): Promise<void> {
    return delegate(this.handlers.token, request, response);
  }

  @Post('oauth/revoke')
  @Public()
  @TakesForm()
  @SignInStep('automatic')
  revoke(@Req() request: Request, @Res() response: Response): Promise<void> {
    return delegate(this.handlers.revoke, request, response);
  }
}

/** Each handler is a router that expects to be mounted at its own path. */
function delegate(handler: RequestHandler, request: Request, response: Response): Promise<void> {
  return new Promise((resolve, reject) => {
    const { route } = request as { route: unknown };
    response.prependOnceListener('close', () => resolve(void Object.assign(request, { route })));
    void handler(Object.assign(request, { url: '/' }), response, reject);
  });
}
