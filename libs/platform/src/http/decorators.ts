import { applyDecorators, HttpCode } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { ApiOkResponse, ApiOperation, ApiResponse } from '@nestjs/swagger';
import type { z } from 'zod';
import { ErrorResponse } from '#libs/contract';

/** A route that needs no credential. */
export const Public = Reflector.createDecorator<true>({ transform: () => true });

/** A route whose body is a form, as browsers and OAuth clients send them. */
export const TakesForm = Reflector.createDecorator<true>({ transform: () => true });

/** Describes a route for the OpenAPI document, and makes its success a 200 whatever the method. */
export function Operation(summary: string, response?: z.ZodType): MethodDecorator {
  return applyDecorators(
    HttpCode(200),
    ApiOperation({ summary }),
    ApiOkResponse({ description: 'Success.', standardSchema: response }),
    ApiResponse({ status: 'default', description: 'An error.', standardSchema: ErrorResponse }),
  );
}
