import { Injectable, type CallHandler, type ExecutionContext, type NestInterceptor } from '@nestjs/common';
import type { Request } from 'express';
import type { Observable } from 'rxjs';
import { after, Clock, Database } from '#libs/platform';
import { AccessWatch } from './access-watch.js';
import type { Principal } from './principal.js';

const TRUSTED_MS = 1000;

/** The guard runs before a body is read, and a body can take minutes. Runs after the interceptor that reads it. */
@Injectable()
export class SlowBodyInterceptor implements NestInterceptor {
  constructor(
    private readonly db: Database,
    private readonly access: AccessWatch,
    private readonly clock: Clock,
  ) {}

  async intercept(context: ExecutionContext, next: CallHandler): Promise<Observable<unknown>> {
    const caller = context.switchToHttp().getRequest<Request>().user as Principal | undefined;
    if (caller && this.clock.now() > after(caller.checkedAt, TRUSTED_MS)) {
      await this.db.inTenant(caller.tenantId, (tx) => this.access.demandStillHeld(tx, caller));
    }
    return next.handle();
  }
}
