import { Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { Request } from 'express';
import { addressOf, AppError, forbidden, isLoopbackHost, Public, Site } from '#libs/platform';
import { Authenticator, isForMcp } from './authenticator.js';
import { ForRunners, Requires, SignInStep } from './decorators.js';
import { demandGranted } from './grant.js';
import { demand, needsWorkspace } from './permissions.js';
import { isInBrowser, type Principal } from './principal.js';
import { RequestLimits } from './request-limits.js';
import { actorOf } from './workspace-choice.js';

/** Stands before every route, and before its body is read. */
@Injectable()
export class AccessGuard implements CanActivate {
  constructor(
    private readonly reflector: Reflector,
    private readonly authenticator: Authenticator,
    private readonly limits: RequestLimits,
    private readonly site: Site,
  ) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const route = context.getHandler();
    const http = context.switchToHttp();
    const request = http.getRequest<Request>();

    const step = this.reflector.get(SignInStep, route);
    if (step) await this.limits.spendOnSignIn(request, step);
    if (this.reflector.get(Public, route)) return true;

    const permission = this.reflector.get(Requires, route);
    if (await this.authenticator.isOperator(request)) {
      if (permission !== 'operator') throw forbidden("An operator's key belongs to no tenant.");
      if (!isLocal(request)) throw forbidden("This can only be done from the server's own machine.");
      return true;
    }

    const principal = await this.authenticator.identify(request, http.getResponse());
    if (!principal) throw this.challenge(request);
    if (isInBrowser(principal) && isCrossSite(request, principal, this.site.urlFor(request))) {
      throw new AppError('cross_site_request');
    }
    await this.limits.spend(principal);

    if (permission === 'operator') throw forbidden("This needs an operator's key.");
    if (principal.grant) demandGranted(principal.grant, this.reflector.get(ForRunners, route), request.params);
    demand(principal, permission);
    request.user = needsWorkspace(permission) ? actorOf(request, principal) : principal;
    return true;
  }

  /** An MCP client learns from it where to sign in. */
  private challenge(request: Request): AppError {
    const metadata = `${this.site.urlFor(request)}/.well-known/oauth-protected-resource/mcp`;
    const challenge = isForMcp(request) ? `Bearer resource_metadata="${metadata}"` : 'Bearer';
    return new AppError('auth_required', { headers: { 'www-authenticate': challenge } });
  }
}

/** Browsers say where every write comes from. Through a proxy, a program that is no browser may say nothing. */
function isCrossSite(request: Request, { via }: Principal, siteUrl: string): boolean {
  if (request.method === 'GET' || request.method === 'HEAD') return false;
  const [fetchSite, origin] = [request.get('sec-fetch-site'), request.get('origin')];
  if (fetchSite) return fetchSite !== 'same-origin';
  return origin ? origin !== new URL(siteUrl).origin : via === 'browser';
}

/** A listed proxy on this machine may be passing on a request from afar. No header can make a peer local. */
function isLocal(request: Request): boolean {
  return [request.socket.remoteAddress ?? '', addressOf(request)].every(isLoopbackHost);
}
