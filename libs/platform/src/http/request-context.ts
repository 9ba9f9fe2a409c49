import { AsyncLocalStorage } from 'node:async_hooks';
import type { Request, RequestHandler, Response } from 'express';
import { newId } from '#libs/contract';
import type { Log } from '../log.js';

const REQUEST_ID = 'request-id';
const PROBES = new Set(['/healthz', '/readyz']);

interface RequestOrigin {
  requestId: string;
  address: string;
}

const origins = new AsyncLocalStorage<RequestOrigin>();

/** Of the request that is being served, if any. */
export function currentOrigin(): RequestOrigin | undefined {
  return origins.getStore();
}

export function requestIdOf(response: Response): string {
  return String(response.getHeader(REQUEST_ID));
}

/** The peer's or, if that is a trusted proxy, the one that it forwards for. */
export function addressOf(request: Request): string {
  // Some proxies add the port, and a link-local address comes with its interface.
  const bare = (request.ip ?? '').replace(/^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/, '$1$2').replace(/%.*/, '');
  return bare.replace(/^::ffff:(?=.*\.)/, '').slice(0, 64);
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
    origins.run({ requestId: context.request_id, address: addressOf(request) }, () => log.within(context, next));
  };
}
