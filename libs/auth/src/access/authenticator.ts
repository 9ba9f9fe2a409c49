import { Injectable } from '@nestjs/common';
import type { Request, RequestHandler, Response } from 'express';
import passport from 'passport';
import { Strategy } from 'passport-custom';
import { OperatorKeys } from '../credentials/operator-keys.js';
import { kindOfSecret } from '../credentials/secrets.js';
import { ProxySignIn } from '../sign-in/proxy-sign-in.js';
import { Cookies, SESSION_COOKIE } from './cookies.js';
import type { Principal } from './principal.js';
import { Principals } from './principals.js';

/** Finds out who sent a request, with passport's strategies. */
@Injectable()
export class Authenticator {
  // Its own instance: passport's default one is shared by every server in the process.
  private readonly passport = new passport.Authenticator();

  constructor(
    private readonly operators: OperatorKeys,
    principals: Principals,
    cookies: Cookies,
    proxy: ProxySignIn,
  ) {
    const ofKind = async (kinds: string[], secret = ''): Promise<Principal | undefined> =>
      kinds.includes(kindOfSecret(secret) ?? '') ? principals.ofSecret(secret) : undefined;

    this.use('token', (request) =>
      ofKind(isForMcp(request) ? ['key', 'cli', 'mcp'] : ['key', 'cli', 'environment', 'work'], tokenOf(request)),
    );
    this.use('proxy', (request) => proxy.identify(request));
    this.use('cookie', (request) => ofKind(['browser'], cookies.read(request, SESSION_COOKIE)));
  }

  identify(request: Request, response: Response): Promise<Principal | undefined> {
    // A token of ours that has ended never falls back to a credential that may have more rights. Any other token
    // may be the proxy's own.
    const strategies = kindOfSecret(tokenOf(request) ?? '') ? ['token'] : ['proxy', 'cookie'];
    return new Promise((resolve, reject) => {
      const settle = (error: Error | null, principal?: Principal | false): void =>
        error ? reject(error) : resolve(principal || undefined);
      const authenticate = this.passport.authenticate(strategies, { session: false }, settle) as RequestHandler;
      void authenticate(request, response, reject);
    });
  }

  async isOperator(request: Request): Promise<boolean> {
    const token = tokenOf(request) ?? '';
    return kindOfSecret(token) === 'operator' && this.operators.isValid(token);
  }

  private use(name: string, identify: (request: Request) => Promise<Principal | undefined>): void {
    const strategy = new Strategy((request, done) => void identify(request).then((found) => done(null, found), done));
    this.passport.use(name, strategy);
  }
}

export function isForMcp(request: Request): boolean {
  return (request.route as { path: string }).path === '/mcp';
}

function tokenOf(request: Request): string | undefined {
  const tokens = [/^Bearer +(\S+)$/i.exec(request.get('authorization') ?? '')?.[1], request.get('x-api-key')];
  return tokens.find((token) => token && kindOfSecret(token));
}
