import { kindOfName, type NameKind } from './names.js';
import { isShortWord, redactText } from './redact.js';
import { cleanText, clipText, stripBriefings } from './text.js';
import { judgeLiteral, MASK } from './values.js';

export interface ScrubOptions {
  /** Longer strings keep their head and tail. */
  maxText?: number;
  /** Objects and arrays nested deeper than this are replaced by a note. */
  maxDepth?: number;
}

const DEFAULT_MAX_DEPTH = 256;
const TOO_DEEP = '[nested too deeply]';
const MAX_PASSES = 4;

/** Longer than any secret, a private key included. */
const MARGIN = 16_384;

/**
 * Blanks the middle that clipping would drop anyway, so that the cost follows `maxText` and not the text. Each end is
 * scrubbed with a margin that is then thrown away, along with any secret that the cut went through.
 */
function withoutMiddle(text: string, maxText: number): string {
  const window = Math.ceil(maxText / 2) + 2 * MARGIN;
  if (text.length <= 2 * window) return text;
  const head = scrubText(text.slice(0, window)).slice(0, -MARGIN);
  const tail = scrubText(text.slice(-window)).slice(MARGIN);
  return clipText(head + ' '.repeat(Math.max(0, text.length - head.length - tail.length)) + tail, maxText);
}

/** Redacts before it clips, because half a secret is no longer recognised. */
export function scrubText(text: string, maxText = Infinity): string {
  if (text.length <= maxText && isShortWord(text)) return text;
  let current = withoutMiddle(text, maxText);
  // Taking text out joins what stood around it, which may then read as a secret or a briefing.
  for (let pass = 0; pass < MAX_PASSES; pass += 1) {
    const next = clipText(redactText(stripBriefings(cleanText(current))), maxText);
    if (next === current) break;
    current = next;
  }
  return current;
}

function isSecret(value: string, under: NameKind): boolean {
  return (
    judgeLiteral(under, value.replace(/^(?:basic|bearer|token) /i, '')) !== undefined || /^basic \S+$/i.test(value)
  );
}

/** In JSON, `__proto__` is a key like any other. */
function setField(object: Record<string, unknown>, key: string, value: unknown): void {
  if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** A copy of a JSON value that is safe to store and to show: `scrubText` on every string and key. */
export function scrub<Value>(value: Value, options: ScrubOptions = {}): Value {
  const { maxText = Infinity, maxDepth = DEFAULT_MAX_DEPTH } = options;

  function visit(node: unknown, depth: number, under?: NameKind): unknown {
    if (typeof node === 'string') {
      const text = scrubText(node, maxText);
      return under && isSecret(text, under) ? MASK : text;
    }
    if (typeof node === 'number') return under === 'password' && isSecret(String(node), under) ? MASK : node;
    if (typeof node !== 'object' || node === null) return node;
    if (depth >= maxDepth) return TOO_DEEP;
    if (Array.isArray(node)) return node.map((item) => visit(item, depth + 1, under));

    // As in `{ name: 'DB_PASSWORD', value: … }`.
    const named = 'name' in node && typeof node.name === 'string' ? kindOfName(node.name) : undefined;
    const fields: Record<string, unknown> = {};
    let count = 0;
    for (const rawKey of Object.keys(node)) {
      const key = scrubText(rawKey, maxText);
      const inherited = key === 'value' ? (named ?? under) : undefined;
      const field = visit((node as typeof fields)[rawKey], depth + 1, kindOfName(key) ?? inherited);
      // Keys that differed only in what was removed both keep their values.
      setField(fields, Object.hasOwn(fields, key) ? `${key} (${count})` : key, field);
      count += 1;
    }
    return fields;
  }

  return visit(value, 0) as Value;
}
