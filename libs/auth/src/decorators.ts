import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { Request } from 'express';
import type { Permission } from './actor.js';

/** The permission that a route needs. A route with neither this nor `@Public()` answers nobody. */
export const Requires = Reflector.createDecorator<Permission>();

/** The request's `Actor`. */
export const Caller = createParamDecorator(
  (_: unknown, context: ExecutionContext) => context.switchToHttp().getRequest<Request>().user,
);
