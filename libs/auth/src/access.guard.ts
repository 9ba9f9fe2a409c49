import { Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { Request } from 'express';
import { AppError, notFound, Public } from '#libs/platform';
import { demand, type Actor } from './actor.js';
import type { Principal } from './api-keys.js';
import { Authenticator } from './authenticator.js';
import { Requires } from './decorators.js';

/** Stands before every route, and before its body is read. */
@Injectable()
export class AccessGuard implements CanActivate {
  constructor(
    private readonly reflector: Reflector,
    private readonly authenticator: Authenticator,
  ) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const route = context.getHandler();
    if (this.reflector.get(Public, route)) return true;
    const permission = this.reflector.get(Requires, route);
    if (!permission) throw new Error(`The route ${context.getClass().name}.${route.name} names no permission.`);

    const http = context.switchToHttp();
    const request = http.getRequest<Request>();
    const principal = await this.authenticator.identify(request, http.getResponse());
    if (!principal) throw new AppError('auth_required');

    const actor: Actor = { ...principal, workspaceId: chosenWorkspace(request, principal) };
    demand(actor, permission);
    request.user = actor;
    return true;
  }
}

function chosenWorkspace(request: Request, { workspaceIds }: Principal): string {
  const named = request.get('anthropic-workspace-id') || request.get('carryover-workspace') || 'default';
  const workspaceId = named === 'default' ? workspaceIds[0] : workspaceIds.find((id) => id === named);
  if (!workspaceId) throw notFound('Workspace');
  return workspaceId;
}
