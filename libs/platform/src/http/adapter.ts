import { createServer, IncomingMessage, ServerResponse } from 'node:http';
import { ExpressAdapter } from '@nestjs/platform-express';
import type { Express, Request, Response } from 'express';

type Handler = (request: Request, ...rest: unknown[]) => unknown;

const lastActions = new WeakMap<Request, () => void>();

/** Runs `action` when the handler of a request with a body has ended, which may be long after its caller has left. */
export function afterHandler(request: Request, action: () => void): void {
  lastActions.set(request, action);
}

function withLastAction([path, handler]: unknown[]): [string, Handler] {
  return [
    path as string,
    async (request, ...rest) => {
      try {
        await (handler as Handler)(request, ...rest);
      } finally {
        lastActions.get(request)?.();
      }
    },
  ];
}

const isPlainObject = (body: unknown): body is object =>
  typeof body === 'object' && body !== null && Object.getPrototypeOf(body) === Object.prototype;

/** Nest's adapter for Express, with less work for each request. */
export class HttpAdapter extends ExpressAdapter {
  /**
   * Express gives each request and response another prototype, after which V8 has to learn their shapes anew. These are
   * born with it.
   */
  override initHttpServer(): void {
    const express = this.getInstance<Express>();
    class ExpressRequest extends IncomingMessage {}
    class ExpressResponse extends ServerResponse<ExpressRequest> {}
    express.request = Object.setPrototypeOf(ExpressRequest.prototype, express.request) as Request;
    express.response = Object.setPrototypeOf(ExpressResponse.prototype, express.response) as Response;
    const classes = { IncomingMessage: ExpressRequest, ServerResponse: ExpressResponse as typeof ServerResponse };
    this.setHttpServer(createServer(classes, express));
  }

  /** Express would parse the type that it has just set, and copy the text once more. */
  override reply(response: Response, body: unknown, status?: number): unknown {
    if (!isPlainObject(body) || response.hasHeader('content-type')) return super.reply(response, body, status);
    const text = JSON.stringify(body);
    response.statusCode = status ?? response.statusCode;
    response.setHeader('content-type', 'application/json; charset=utf-8');
    return response.setHeader('content-length', Buffer.byteLength(text)).end(text);
  }

  override post(...route: unknown[]): unknown {
    return super.post(...withLastAction(route));
  }

  override put(...route: unknown[]): unknown {
    return super.put(...withLastAction(route));
  }

  override all(...route: unknown[]): unknown {
    return super.all(...withLastAction(route));
  }
}
