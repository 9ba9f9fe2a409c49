import { setImmediate } from 'node:timers/promises';
import { LIMITS, NewEvent, OtherAgentEvent, type RejectedEvent } from '#libs/contract';
import { AppError, invalid, sha256 } from '#libs/platform';
import { scrub, scrubText, withoutToolOutput } from '#libs/redaction';
import { CALL_REFERENCES } from '#libs/sessions';

/** An event that is fit to store. */
export interface Accepted {
  type: string;
  key: string | null;
  processedAt: string | null;
  fields: Record<string, unknown>;
  /** Left out for an `agent.*` type that is stored but means nothing to us. */
  known?: NewEvent;
}

const TIME_SLICE_MS = 10;
/** Well over what any part grows by from `sizeOnceCut` to its JSON. The most is a number, from 2 bytes to 26. */
const MOST_GROWTH = 32;

/** Checks, cleans and redacts each event alone, so that a bad one costs only itself. */
export async function readEvents(sent: unknown[]): Promise<{ accepted: Accepted[]; rejected: RejectedEvent[] }> {
  const accepted: Accepted[] = [];
  const rejected: RejectedEvent[] = [];
  let sliceStart = performance.now();
  for (const [index, raw] of sent.entries()) {
    // Redacting megabytes takes a while, and other requests must not wait for all of it.
    if (performance.now() - sliceStart > TIME_SLICE_MS) {
      await setImmediate();
      sliceStart = performance.now();
    }
    try {
      accepted.push(readEvent(raw));
    } catch (error) {
      if (!(error instanceof AppError)) throw error;
      rejected.push({ index, error_code: error.code, message: error.message });
    }
  }
  return { accepted, rejected };
}

export function lessToolOutput({ type, fields, known, ...rest }: Accepted): Accepted {
  const { type: _, ...kept } = withoutToolOutput({ ...fields, type });
  return { ...rest, type, fields: kept, known: known && withoutToolOutput(known) };
}

const KNOWN_TYPES = new Set<unknown>(NewEvent.options.flatMap((option) => [...option.shape.type.values]));

function readEvent(raw: unknown): Accepted {
  if (typeof raw !== 'object' || raw === null || Array.isArray(raw)) throw invalid([{ message: 'must be an object' }]);
  const leastSize = sizeOnceCut(raw);
  if (leastSize > LIMITS.eventBytes) throw overLimit(`${LIMITS.eventBytes} bytes`);

  const named = withExternalId(raw as Record<string, unknown>);
  const clean = scrub(named, { maxText: LIMITS.eventText });
  keepNamesDistinct(named, clean);
  const isKnown = KNOWN_TYPES.has(named.type);
  const parsed = (isKnown ? NewEvent : OtherAgentEvent).safeParse(clean);
  if (!parsed.success) throw invalid(parsed.error.issues);

  const { type, key = null, processed_at: processedAt = null, ...fields } = parsed.data;
  const mayBeOver = leastSize * MOST_GROWTH > LIMITS.eventBytes;
  if (mayBeOver && Buffer.byteLength(JSON.stringify(fields)) > LIMITS.eventBytes)
    throw overLimit(`${LIMITS.eventBytes} bytes`);
  return { type, key, processedAt, fields, known: isKnown ? (parsed.data as NewEvent) : undefined };
}

/** An event's `id` is ours to give. The client's is kept, since its results may name their call by it. */
function withExternalId(event: Record<string, unknown>): Record<string, unknown> {
  if (event.id === undefined) return event;
  const { id, ...rest } = event;
  return { external_id: id, ...rest };
}

const NAME_FIELDS = ['key', 'external_id', ...CALL_REFERENCES];

/** Two keys that both look like secrets would be masked alike, and the second event dropped as a repeat. */
function keepNamesDistinct(sent: Record<string, unknown>, clean: Record<string, unknown>): void {
  for (const field of NAME_FIELDS) {
    const name = sent[field];
    if (typeof name === 'string' && name.length <= LIMITS.name && clean[field] !== name)
      clean[field] = scrubText(name) === name ? name : sha256(name);
  }
}

/** Never more than its size as JSON, and cheap to find, so that a hopeless event is rejected before it is redacted. */
function sizeOnceCut(value: unknown, depth = 1): number {
  if (typeof value === 'string') return Math.min(value.length, LIMITS.eventText) + 2;
  if (typeof value !== 'object' || value === null) return 1;
  if (depth > LIMITS.eventDepth) throw overLimit(`${LIMITS.eventDepth} levels of nesting`);
  const add = (size: number, part: unknown): number => size + sizeOnceCut(part, depth + 1) + 1;
  return Object.values(value).reduce(add, Array.isArray(value) ? 1 : Object.keys(value).reduce(add, 1));
}

function overLimit(limit: string): AppError {
  return new AppError('limit_exceeded', { message: `The event is over the limit of ${limit}.` });
}
