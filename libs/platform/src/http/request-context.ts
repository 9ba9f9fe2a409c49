import type { RequestHandler, Response } from 'express';
import { newId } from '#libs/contract';
import type { Log } from '../log.js';

const REQUEST_ID = 'request-id';
const PROBES = new Set(['/healthz', '/readyz']);

export function requestIdOf(response: Response): string {
  return String(response.getHeader(REQUEST_ID));
}

/** Gives each request an id, and logs it when it ends: by its route, since a URL can hold anything. */
export function requestContext(log: Log): RequestHandler {
  return (request, response, next) => {
    const started = performance.now();
    const context = { request_id: newId('request') };
    const { method, path } = request;
    response.set({
      [REQUEST_ID]: context.request_id,
      'cache-control': 'no-store',
      'x-content-type-options': 'nosniff',
    });
    response.once('close', () => {
      const route = (request.route as { path?: string } | undefined)?.path;
      const milliseconds = Math.round(performance.now() - started);
      const fields = { ...context, method, route, status: response.statusCode, milliseconds };
      log[PROBES.has(path) ? 'debug' : 'info']('request', fields);
    });
    log.within(context, next);
  };
}
