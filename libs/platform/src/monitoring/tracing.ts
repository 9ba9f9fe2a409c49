import { AsyncLocalStorage } from 'node:async_hooks';
import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { Config } from '../config.js';
import { AppError } from '../errors.js';
import { Log } from '../log.js';
import type { Attributes, Span, SpanKind, Tracer } from './tracer.js';

/** A code or a class, and never the message. */
function typeOf(error: unknown): string {
  if (error instanceof AppError) return error.code;
  return error instanceof Error ? error.name : '_OTHER';
}

/**
 * Traces requests and jobs, and what they call, if a collector is named. Nothing is registered with OpenTelemetry's
 * global API, so no library can add spans of its own, which might hold a prompt or a statement's values.
 */
@Injectable()
export class Tracing implements OnModuleInit, OnApplicationShutdown {
  private readonly current = new AsyncLocalStorage<Span>();
  private tracer?: Tracer;

  constructor(
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  async onModuleInit(): Promise<void> {
    if (this.config.traces === 'grpc') this.log.warn('traces are off: they can be sent over HTTP only, and not gRPC');
    if (this.config.traces === 'bad_endpoint')
      this.log.warn('traces are off: OTEL_EXPORTER_OTLP_ENDPOINT, or its _TRACES_ form, is not an http(s):// URL');
    if (this.config.traces === 'http') this.tracer = new (await import('./tracer.js')).Tracer(this.log);
  }

  async onApplicationShutdown(): Promise<void> {
    await this.tracer?.close();
  }

  /** Begins a trace, or goes on with a caller's. Nothing, if traces are off. */
  begin(name: string, kind: SpanKind, traceparent?: string): Span | undefined {
    return this.tracer?.begin(name, kind, traceparent);
  }

  within<Result>(span: Span | undefined, work: () => Result): Result {
    return span ? this.current.run(span, work) : work();
  }

  /** A call to something outside. It is traced only as part of a request or a job, so that polling makes no traces. */
  call<Result>(
    name: string,
    attributes: Attributes,
    work: () => Promise<Result>,
    describe?: (result: Result) => Attributes,
  ): Promise<Result> {
    const span = this.tracer && this.current.getStore()?.child(name);
    if (!span) return work();
    return work().then(
      (result) => {
        span.end({ ...attributes, ...describe?.(result) });
        return result;
      },
      (error: unknown) => {
        span.end({ ...attributes, 'error.type': typeOf(error) });
        throw error;
      },
    );
  }
}
