import { Injectable } from '@nestjs/common';
import { LIMITS } from '#libs/contract';
import { causesOf, Egress, Log, Tracing, type Fetch } from '#libs/platform';
import { faultOf } from './faults.js';
import { StepFault, type ModelRequest, type Reply } from './model.js';
import { PROTOCOLS } from './protocols.js';
import { readReply } from './reply-stream.js';

/** A silence of five minutes ends a call sooner: that is the HTTP client's own limit. */
const LONGEST_CALL_MS = 30 * 60_000;
/** A stream spends some hundred bytes on each few characters. */
const STREAM_BYTES = 64 * LIMITS.replyText;
const HUNG_UP = new Set<unknown>(['UND_ERR_SOCKET', 'ECONNRESET', 'EPIPE']);

/** Makes one streaming call. A retry that has to wait is the loop's work, so that the wait holds no worker. */
@Injectable()
export class ModelClient {
  constructor(
    private readonly egress: Egress,
    private readonly tracing: Tracing,
    private readonly log: Log,
  ) {}

  call(request: ModelRequest): Promise<Reply> {
    return this.tracing.call(
      'chat',
      { 'gen_ai.operation.name': 'chat', 'carryover.model.protocol': request.model.protocol },
      () => this.send(request),
      ({ usage }) => ({
        'gen_ai.usage.input_tokens':
          usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens,
        'gen_ai.usage.output_tokens': usage.output_tokens,
      }),
    );
  }

  private async send(request: ModelRequest): Promise<Reply> {
    const done = new AbortController();
    const signal = AbortSignal.any([request.signal, done.signal]);
    const { model, options } = await PROTOCOLS[request.model.protocol]({ ...request, signal }, this.fetch);
    const timer = setTimeout(() => done.abort(), LONGEST_CALL_MS);
    try {
      return await readReply((await model.doStream(options)).stream, request.onText);
    } catch (error) {
      // Only what kind each was: a message may repeat the key or the conversation.
      const kinds = causesOf(error).map((cause: { code?: unknown; name?: unknown }) =>
        String(cause.code ?? cause.name).slice(0, 60),
      );
      if (!request.signal.aborted) this.log.info('a model call failed', { kinds });
      throw faultOf(error);
    } finally {
      clearTimeout(timer);
      done.abort();
    }
  }

  private readonly fetch: Fetch = async (url, init) => {
    const send = (): Promise<Response> => this.egress.stream(url, init);
    const { body, status, headers } = await send().catch((error: unknown) => {
      if (!wasHungUpOn(error)) throw error;
      return send();
    });
    let left = status === 200 ? STREAM_BYTES : LIMITS.outboundBytes;
    const counted = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, next) {
        if ((left -= chunk.length) < 0) throw new StepFault('model_reply_too_long');
        next.enqueue(chunk);
      },
    });
    return new Response(body?.pipeThrough(counted), { status, headers: [...headers] });
  };
}

/** Before any answer. It is what comes of using a kept-alive connection just as the server closes it. */
function wasHungUpOn(error: unknown): boolean {
  return causesOf(error).some((cause) => 'code' in cause && HUNG_UP.has(cause.code));
}
