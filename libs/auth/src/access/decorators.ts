import { createParamDecorator, type ExecutionContext, type Type } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { Request } from 'express';
import { Public, routesOf } from '#libs/platform';
import type { RunnerRoute } from './grant.js';
import type { Permission } from './permissions.js';

/** The permission that a route needs. Every route has this or `@Public()`. */
export const Requires = Reflector.createDecorator<Permission | 'operator'>();

/** Opens a route to runners' credentials, for the objects that their grant names. Every other route refuses them. */
export const ForRunners = Reflector.createDecorator<RunnerRoute>();

/** The request's `Actor` or, on a route whose permission needs no workspace, its `Principal`. */
export const Caller = createParamDecorator(
  (_: unknown, context: ExecutionContext) => context.switchToHttp().getRequest<Request>().user,
);

/** Puts a route under the limit on sign-ins from one address. What programs call repeatedly is `automatic`. */
export const SignInStep = Reflector.createDecorator<'by hand' | 'automatic'>();

export function demandGuardedRoutes(module: Type): void {
  const reflector = new Reflector();
  const unguarded = routesOf(module)
    .filter(({ handler }) => !reflector.get(Requires, handler) && !reflector.get(Public, handler))
    .map(({ method, path }) => `${method} ${path}`);
  if (unguarded.length > 0) throw new Error(`Neither @Requires nor @Public is on ${unguarded.join(', ')}.`);
}
