import { lookup, type LookupAddress } from 'node:dns';
import { isIP, Socket, type LookupFunction } from 'node:net';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { Agent, buildConnector, fetch, type RequestInit, type Response as Answer } from 'undici';
import { LIMITS } from '#libs/contract';
import { Config } from '../config.js';
import { AppError, causesOf } from '../errors.js';
import { mayCall } from './addresses.js';

const TIMEOUT_MS = 10_000;

export class OversizeError extends Error {}

export type Fetch = (url: string | URL, init?: object) => Promise<Response>;

/**
 * The one way out for URLs that tenants supply. The guard sits where a connection is made, so it sees every redirect,
 * and the very address that is dialled: a name cannot resolve to one address for the check and another for the call.
 */
@Injectable()
export class Egress implements OnApplicationShutdown {
  private readonly agent: Agent;

  constructor(private readonly config: Config) {
    // `autoSelectFamily` is what makes Node ask for a list of addresses.
    const connect = buildConnector({ lookup: this.lookup, autoSelectFamily: true, timeout: TIMEOUT_MS });
    this.agent = new Agent({
      connect: (target, done) => {
        if (this.isRefusedAddress(target.hostname)) done(new AppError('egress_refused'), null);
        else connect(target, done);
      },
    });
  }

  async onApplicationShutdown(): Promise<void> {
    await this.agent.destroy();
  }

  /** Gives the whole answer, within a time and a size, or throws: `egress_refused` if it was the guard. */
  readonly fetch: Fetch = (url, init: RequestInit = {}) =>
    this.call(url, init, async (answer) => {
      const body = answer.body && (await readAtMost(answer.body, LIMITS.outboundBytes));
      return new Response(body, { status: answer.status, headers: [...answer.headers] });
    });

  /** The same, with the body left unread. */
  statusOf(url: string, init: RequestInit): Promise<number> {
    return this.call(url, init, async ({ body, status }) => {
      await body?.cancel();
      return status;
    });
  }

  /** For an answer that is read as it comes. The caller limits its time and size. A redirect is not followed. */
  readonly stream: Fetch = async (url, init: RequestInit = {}) => {
    try {
      return (await fetch(url, { ...init, redirect: 'manual', dispatcher: this.agent })) as Response;
    } catch (error) {
      throw refusalIn(error) ?? error;
    }
  };

  /** For a program that is told which address to dial. None if the name does not resolve. */
  resolve(host: string): Promise<string[]> {
    return new Promise((resolve, reject) => {
      this.lookup(host, {}, (error, found) =>
        error instanceof AppError ? reject(error) : resolve((found as LookupAddress[]).map(({ address }) => address)),
      );
    });
  }

  /** For a driver that speaks another protocol, and itself calls `connect(port, host)`. */
  socket(signal: AbortSignal): Socket {
    const socket = new Socket({ signal });
    const connect = socket.connect.bind(socket);
    const guarded = (port: number, host: string): Socket =>
      this.isRefusedAddress(host)
        ? socket.destroy(new AppError('egress_refused'))
        : connect({ port, host, lookup: this.lookup, autoSelectFamily: true });
    return Object.assign(socket, { connect: guarded });
  }

  private async call<Result>(
    url: string | URL,
    init: RequestInit,
    read: (answer: Answer) => Promise<Result>,
  ): Promise<Result> {
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    const signal = init.signal ? AbortSignal.any([init.signal, timeout]) : timeout;
    try {
      return await read(await fetch(url, { ...init, signal, dispatcher: this.agent }));
    } catch (error) {
      throw refusalIn(error) ?? error;
    }
  }

  /** An address is dialled with no lookup. */
  private isRefusedAddress(host: string): boolean {
    return isIP(host) !== 0 && !mayCall(host, host, this.config.egressAllow);
  }

  private readonly lookup: LookupFunction = (host, options, done) => {
    lookup(host, { ...options, all: true }, (error, found) => {
      if (error) return done(error, []);
      const addresses = found.filter(({ address }) => mayCall(host, address, this.config.egressAllow));
      done(addresses.length > 0 ? null : new AppError('egress_refused'), addresses);
    });
  };
}

function refusalIn(error: unknown): AppError | undefined {
  return causesOf(error).find((cause) => cause instanceof AppError);
}

/** Counted after decompression. */
export async function readAtMost(body: AsyncIterable<Uint8Array>, limit: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > limit) throw new OversizeError(`The answer is over the limit of ${limit} bytes.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
