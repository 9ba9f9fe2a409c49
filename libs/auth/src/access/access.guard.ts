import { Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { Request } from 'express';
import { AppError, forbidden, notFound, Public, Site } from '#libs/platform';
import { Authenticator, isForMcp } from './authenticator.js';
import { Requires, SignInStep } from './decorators.js';
import { demand, needsWorkspace } from './permissions.js';
import { isInBrowser, type Principal } from './principal.js';
import { RequestLimits } from './request-limits.js';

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

    const principal = await this.authenticator.identify(request, http.getResponse());
    if (!principal) throw this.challenge(request);
    if (isInBrowser(principal) && isCrossSite(request, principal, this.site.urlFor(request))) {
      throw new AppError('cross_site_request');
    }
    await this.limits.spend(principal);

    const permission = this.reflector.get(Requires, route);
    demand(principal, permission);
    const workspaceId = needsWorkspace(permission) ? demandWorkspace(request, principal) : undefined;
    request.user = { ...principal, workspaceId };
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

/** The workspace that a request names, or else the caller's first. */
export function chosenWorkspace(request: Request, { workspaces }: Principal): string | undefined {
  const named = request.get('anthropic-workspace-id') || request.get('carryover-workspace') || 'default';
  if (named === 'default') return workspaces[0]?.id;
  const workspace = workspaces.find(({ id, name }) => id === named || name === named);
  if (!workspace) throw notFound('Workspace');
  return workspace.id;
}

function demandWorkspace(request: Request, principal: Principal): string {
  const workspaceId = chosenWorkspace(request, principal);
  if (workspaceId) return workspaceId;
  const where = principal.boundWorkspaceId ? "this key's workspace" : 'any workspace';
  throw forbidden(`${principal.email} is not in ${where}. An admin can add them.`);
}
