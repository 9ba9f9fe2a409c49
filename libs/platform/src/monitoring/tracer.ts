// All that uses OpenTelemetry. It is loaded only if a collector is named, and reads the OTEL_* variables itself.
import { setTimeout as sleep } from 'node:timers/promises';
import * as otel from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { BatchSpanProcessor, NodeTracerProvider, type SpanExporter } from '@opentelemetry/sdk-trace-node';
import type { Log } from '../log.js';
import { VERSION } from '../package-root.js';

export type Attributes = Record<string, string | number | undefined>;
export type SpanKind = 'SERVER' | 'CONSUMER';

const FLUSH_MS = 5000;
const TRACEPARENT = /^00-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})$/;

export class Span {
  constructor(
    private readonly tracer: otel.Tracer,
    private readonly span: otel.Span,
  ) {}

  get traceId(): string {
    return this.span.spanContext().traceId;
  }

  child(name: string): Span {
    const parent = otel.trace.setSpan(otel.ROOT_CONTEXT, this.span);
    return new Span(this.tracer, this.tracer.startSpan(name, { kind: otel.SpanKind.CLIENT }, parent));
  }

  /** As a failure, if the attributes have an `error.type`. */
  end(attributes: Attributes, name?: string): void {
    if (name) this.span.updateName(name);
    if (attributes['error.type']) this.span.setStatus({ code: otel.SpanStatusCode.ERROR });
    this.span.setAttributes(attributes).end();
  }
}

/** The SDK starts a new trace in place of one whose ids are all zeros. */
function contextOf(traceparent = ''): otel.Context {
  const [, traceId, spanId, flags] = TRACEPARENT.exec(traceparent) ?? [];
  if (!traceId || !spanId || !flags) return otel.ROOT_CONTEXT;
  const traceFlags = Number.parseInt(flags, 16);
  return otel.trace.setSpanContext(otel.ROOT_CONTEXT, { traceId, spanId, traceFlags, isRemote: true });
}

/** The SDK drops what it cannot send, and by itself says nothing. */
function loggingFailures(exporter: SpanExporter, log: Log): SpanExporter {
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        if (result.error) log.warn('could not send traces', { spans: spans.length, error: result.error });
        done(result);
      }),
    shutdown: () => exporter.shutdown(),
  };
}

export class Tracer {
  private readonly provider: NodeTracerProvider;
  private readonly tracer: otel.Tracer;

  constructor(log: Log) {
    this.provider = new NodeTracerProvider({
      resource: defaultResource()
        .merge(resourceFromAttributes({ 'service.name': 'carryover', 'service.version': VERSION }))
        .merge(detectResources({ detectors: [envDetector] })),
      spanProcessors: [new BatchSpanProcessor(loggingFailures(new OTLPTraceExporter(), log))],
    });
    this.tracer = this.provider.getTracer('carryover', VERSION);
  }

  begin(name: string, kind: SpanKind, traceparent?: string): Span {
    return new Span(this.tracer, this.tracer.startSpan(name, { kind: otel.SpanKind[kind] }, contextOf(traceparent)));
  }

  /** Sends what is left. A failure has been logged already. */
  async close(): Promise<void> {
    await Promise.race([this.provider.shutdown().catch(() => undefined), sleep(FLUSH_MS, undefined, { ref: false })]);
  }
}
