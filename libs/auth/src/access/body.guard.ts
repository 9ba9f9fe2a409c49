import { Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import type { Request } from 'express';
import { after, BodyReader, Clock, Database, type Route } from '#libs/platform';
import { AccessWatch } from './access-watch.js';
import type { Principal } from './principal.js';

const TRUSTED_MS = 1000;

/**
 * Reads the body once the access guard has passed the caller, so that one with no right to the route costs no memory.
 * It is no interceptor, since with any of those Nest takes every request through RxJS.
 */
@Injectable()
export class BodyGuard implements CanActivate {
  constructor(
    private readonly bodies: BodyReader,
    private readonly db: Database,
    private readonly access: AccessWatch,
    private readonly clock: Clock,
  ) {}

  canActivate(context: ExecutionContext): true | Promise<true> {
    const request = context.switchToHttp().getRequest<Request>();
    const hasBody = request.method === 'POST' || request.method === 'PUT';
    return !hasBody || this.read(request, context.getHandler() as Route['handler']);
  }

  private async read(request: Request, route: Route['handler']): Promise<true> {
    const caller = request.user as Principal | undefined;
    request.body = await this.bodies.read(request, route, caller?.tenantId);
    // A body can take minutes.
    if (caller && this.clock.now() > after(caller.checkedAt, TRUSTED_MS)) {
      await this.db.inTenant(caller.tenantId, (tx) => this.access.demandStillHeld(tx, caller));
    }
    return true;
  }
}
