import type { LanguageModelV3StreamPart, LanguageModelV3Usage } from '@ai-sdk/provider';
import { Injectable } from '@nestjs/common';
import { LIMITS, type StopReason, type TokenUsage } from '#libs/contract';
import { AppError, causesOf, Egress, Log, Tracing, type Fetch } from '#libs/platform';
import { StepFault, type ModelRequest, type Reply } from './model.js';
import { PROTOCOLS } from './protocols.js';

/** A silence of five minutes ends a call sooner: that is the HTTP client's own limit. */
const LONGEST_CALL_MS = 30 * 60_000;
const LONGEST_WAIT_MS = 60_000;
/** A stream spends some hundred bytes on each few characters. */
const STREAM_BYTES = 64 * LIMITS.replyText;
const STOPS: Record<string, StopReason> = {
  'content-filter': { type: 'refusal' },
  length: { type: 'end_turn', cut_short: 'output_limit' },
};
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

async function readReply(
  stream: ReadableStream<LanguageModelV3StreamPart>,
  onText: ModelRequest['onText'],
): Promise<Reply> {
  const reply: Omit<Reply, 'usage'> = { thoughts: [], text: '', calls: [] };
  let length = 0;
  for await (const part of stream) {
    length += 'delta' in part ? part.delta.length : 0;
    if (length > LIMITS.replyText || reply.calls.length > LIMITS.replyCalls)
      throw new StepFault('model_reply_too_long');
    const thought = reply.thoughts.at(-1);
    switch (part.type) {
      case 'text-delta':
        reply.text += part.delta;
        onText?.('agent.message', part.delta);
        break;
      case 'reasoning-start':
        reply.thoughts.push({ text: '', seal: part.providerMetadata });
        break;
      case 'reasoning-delta':
        if (thought)
          Object.assign(thought, { text: thought.text + part.delta, seal: part.providerMetadata ?? thought.seal });
        if (reply.thoughts.length === 1) onText?.('agent.thinking', part.delta);
        break;
      case 'tool-call':
        reply.calls.push({ id: part.toolCallId, name: part.toolName, input: part.input, seal: part.providerMetadata });
        break;
      case 'error':
        throw new Error('The stream failed.', { cause: part.error });
      case 'finish':
        return { ...reply, usage: usageOf(part.usage), stop: STOPS[part.finishReason.unified] };
      default:
    }
  }
  throw new Error('The stream ended before the reply did.');
}

function usageOf({ inputTokens, outputTokens }: LanguageModelV3Usage): TokenUsage {
  const count = (tokens = 0): number => (Number.isSafeInteger(tokens) && tokens > 0 ? Math.min(tokens, 1e9) : 0);
  return {
    input_tokens: count(inputTokens.noCache ?? inputTokens.total),
    output_tokens: count(outputTokens.total),
    cache_read_input_tokens: count(inputTokens.cacheRead),
    cache_creation_input_tokens: count(inputTokens.cacheWrite),
  };
}

interface Refused {
  statusCode?: number;
  responseBody?: string;
  responseHeaders?: Record<string, string>;
}

const TOO_LONG = /prompt is too long|context[ _](?:length|window|size|limit)|maximum context|too many tokens/i;

function faultOf(error: unknown): StepFault {
  const causes = causesOf(error);
  const own = causes.find((cause) => cause instanceof StepFault);
  if (own) return own;
  if (causes.some((cause) => cause instanceof AppError && cause.code === 'egress_refused'))
    return new StepFault('model_address_refused');

  const { statusCode: status = 0, responseBody = '', responseHeaders } = (causes[0] ?? {}) as Refused;
  const askedMs = Number(responseHeaders?.['retry-after-ms'] ?? Number(responseHeaders?.['retry-after']) * 1000);
  const retry = { afterMs: askedMs >= 0 ? Math.min(askedMs, LONGEST_WAIT_MS) : undefined };
  if (status === 429) return new StepFault('model_rate_limited', retry, status);
  if (status === 503 || status === 529) return new StepFault('model_overloaded', retry, status);
  if (status < 300 || status >= 500 || status === 408 || status === 409)
    return new StepFault('model_unreachable', retry, status);
  if (status === 401 || status === 403) return new StepFault('model_key_refused', undefined, status);
  const isTooLong = status === 413 || TOO_LONG.test(responseBody);
  return new StepFault(isTooLong ? 'conversation_too_long' : 'model_request_refused', undefined, status);
}
