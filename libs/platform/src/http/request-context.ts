import type { INestApplicationContext } from '@nestjs/common';
import type { Request, RequestHandler, Response } from 'express';
import { newId } from '#libs/contract';
import { workContext } from '../context.js';
import { Log } from '../log.js';
import { Activity, type Answered } from '../monitoring/activity.js';
import type { Span } from '../monitoring/tracer.js';
import { Tracing } from '../monitoring/tracing.js';

const REQUEST_ID = 'request-id';
const PROBES = new Set(['/healthz', '/readyz', '/metrics']);
const NO_ROUTE = 'unmatched';
/** Before any answer. The number is nginx's. */
const CALLER_LEFT = 499;

export function requestIdOf(response: Response): string {
  return String(response.getHeader(REQUEST_ID));
}

/** The peer's or, if that is a trusted proxy, the one that it forwards for. */
export function addressOf(request: Request): string {
  // Some proxies add the port, and a link-local address comes with its interface.
  const bare = (request.ip ?? '').replace(/^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/, '$1$2').replace(/%.*/, '');
  return bare.replace(/^::ffff:(?=.*\.)/, '').slice(0, 64);
}

/** Gives each request an id, and logs, counts and traces it: by its route, since a URL can hold anything. */
export function requestContext(app: INestApplicationContext): RequestHandler {
  const [log, activity, tracing] = [app.get(Log), app.get(Activity), app.get(Tracing)];
  return (request, response, next) => {
    const started = performance.now();
    const { method, path, headers } = request;
    const isProbe = PROBES.has(path);
    const span = isProbe ? undefined : tracing.begin(method, 'SERVER', headers.traceparent as string | undefined);
    const requestId = newId('request');
    const ids = { request_id: requestId, trace_id: span?.traceId };
    response.setHeader(REQUEST_ID, requestId);
    response.setHeader('cache-control', 'no-store').setHeader('x-content-type-options', 'nosniff');
    activity.requestBegan(response);
    response.once('close', () => {
      const route = (request.route as { path?: string } | undefined)?.path;
      const status = response.headersSent ? response.statusCode : CALLER_LEFT;
      const milliseconds = performance.now() - started;
      const answered = { method, route: route ?? NO_ROUTE, status, seconds: milliseconds / 1000 };
      activity.requestEnded(response, answered);
      if (span) endSpan(span, answered, requestId);
      const fields = { ...ids, method, route, status, milliseconds: Math.round(milliseconds) };
      log[isProbe ? 'debug' : 'info']('request', fields);
    });
    const origin = { requestId, address: addressOf(request) };
    workContext.run({ ids, origin }, () => tracing.within(span, next));
  };
}

function endSpan(span: Span, { method, route, status }: Answered, requestId: string): void {
  span.end(
    {
      'http.request.method': method,
      'http.route': route,
      'http.response.status_code': status,
      'carryover.request.id': requestId,
      'error.type': status >= 500 ? String(status) : undefined,
    },
    `${method} ${route}`,
  );
}
