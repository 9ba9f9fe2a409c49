import { Catch, HttpException, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { Response } from 'express';
import { ERRORS, type ErrorResponse } from '#libs/contract';
import { AppError } from '../errors.js';
import { Log } from '../log.js';
import { requestIdOf } from './request-context.js';

/** Turns every failure into the one envelope. */
@Catch()
export class ErrorFilter implements ExceptionFilter {
  constructor(private readonly log: Log) {}

  catch(thrown: unknown, host: ArgumentsHost): void {
    const response = host.switchToHttp().getResponse<Response>();
    const error = thrown instanceof HttpException ? fromRouter(thrown) : AppError.from(thrown);
    const { status } = ERRORS[error.code];
    if (status >= 500 && error.code !== 'maintenance') this.log.error('request failed', { error });
    else if (error.cause) this.log.info('request refused', { error });
    // Cut and not ended, so that what was sent is not taken for the whole.
    if (response.headersSent) {
      if (!response.writableEnded) response.destroy();
      return;
    }

    if (status === 401) response.set('www-authenticate', 'Bearer');
    if (error.code === 'dependency_unavailable') response.set('retry-after', '1');
    // The official SDKs repeat a 409 twice unless told that it is final.
    if (status === 409) response.set('x-should-retry', 'false');
    this.send(error, response.status(status).set(error.headers));
  }

  protected send(error: AppError, response: Response): void {
    const { code, fields, message, details } = error;
    response.json({
      type: 'error',
      error: { ...fields, type: ERRORS[code].type, message, details: { ...details, error_code: code } },
      request_id: requestIdOf(response),
    } satisfies ErrorResponse);
  }
}

function fromRouter(cause: HttpException): AppError {
  if (cause.getStatus() === 404) return new AppError('not_found', { message: 'No such route. See /openapi.json.' });
  if (cause.getStatus() === 400) return new AppError('invalid_request', { message: 'The URL is not valid.' });
  return AppError.from(cause);
}
