import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Descriptor, LIMITS, type CheckFailure } from '#libs/contract';
import { AppError, Egress, OversizeError, readAtMost, Tracing } from '#libs/platform';
import type { Resolver } from '../secrets/secrets.js';
import type { EmbeddingModel } from './embedding-models.js';

/** Enough for the longest vector, written with every digit on lines of its own. */
const BYTES_PER_INPUT = 40 * LIMITS.embeddingDimensions;
const LARGEST_FLOAT = 3.5e38;
const STATUSES: Record<number, CheckFailure> = {
  401: 'credentials_refused',
  403: 'credentials_refused',
  429: 'rate_limited',
};

const Answer = z.object({ data: z.array(z.object({ index: z.int().optional(), embedding: z.unknown() })) });

export type Embedded = { vectors: number[][] } | { failure: CheckFailure };

/** With the model that it was read beside, for use once the transaction has ended. */
export interface Endpoint {
  model: EmbeddingModel;
  resolve: Resolver;
}

/** One of all noughts has no direction. */
const isVector = (value: unknown): value is number[] =>
  Array.isArray(value) &&
  value.length <= LIMITS.embeddingDimensions &&
  value.every((item) => typeof item === 'number' && Math.abs(item) < LARGEST_FLOAT) &&
  value.some((item) => item !== 0);

function vectorsIn(body: Buffer, count: number, dimensions: number | null): Embedded {
  const items = Answer.parse(JSON.parse(new TextDecoder().decode(body))).data;
  const byIndex = new Map(items.map(({ index, embedding }, place) => [index ?? place, embedding]));
  const vectors = Array.from({ length: count }, (_, index) => byIndex.get(index));
  if (items.length !== count || !vectors.every(isVector)) return { failure: 'bad_vectors' };
  const wanted = dimensions ?? vectors[0]?.length;
  return vectors.every(({ length }) => length === wanted) ? { vectors } : { failure: 'bad_vectors' };
}

function failureOf(error: unknown): CheckFailure {
  if (error instanceof AppError && error.code === 'egress_refused') return 'egress_refused';
  const isMalformed = [SyntaxError, z.ZodError, OversizeError].some((kind) => error instanceof kind);
  return isMalformed ? 'bad_vectors' : 'unreachable';
}

/** Calls an OpenAI-compatible endpoint. Its own words could hold the key or the text, and go nowhere. */
@Injectable()
export class Embedder {
  constructor(
    private readonly egress: Egress,
    private readonly tracing: Tracing,
  ) {}

  /** A vector for each input, in their order. */
  embed(endpoint: Endpoint, input: string[], timeoutMs: number): Promise<Embedded> {
    return this.tracing.call(
      'embeddings',
      { 'gen_ai.operation.name': 'embeddings' },
      () => this.send(endpoint, input, timeoutMs),
      (embedded) => ({ 'error.type': 'failure' in embedded ? embedded.failure : undefined }),
    );
  }

  private async send({ model, resolve }: Endpoint, input: string[], timeoutMs: number): Promise<Embedded> {
    // Checked again, since the row may come from another release, or not from publishing at all.
    const settings = Descriptor.safeParse(model.descriptor).data?.embedding;
    if (!settings) return { failure: 'descriptor_unsupported' };
    const key = typeof settings.api_key === 'object' ? await resolve(settings.api_key) : undefined;
    if (key && 'failure' in key) return key;
    if (key && !/^[ -~]+$/.test(key.value.trim())) return { failure: 'secret_unreadable' };

    const url = new URL(settings.base_url);
    url.pathname = `${url.pathname.replace(/\/+$/, '')}/embeddings`;
    const signal = AbortSignal.timeout(timeoutMs);
    try {
      const { ok, status, body } = await this.egress.stream(url, {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key.value.trim()}` }) },
        body: JSON.stringify({ model: settings.id, input, dimensions: settings.dimensions }),
        signal,
      });
      if (!ok || !body) {
        await body?.cancel();
        return { failure: STATUSES[status] ?? 'bad_answer' };
      }
      const answer = await readAtMost(body, input.length * BYTES_PER_INPUT);
      return vectorsIn(answer, input.length, settings.dimensions ?? model.dimensions);
    } catch (error) {
      return { failure: signal.aborted ? 'timed_out' : failureOf(error) };
    }
  }
}
