// What of an event is worth finding it by. A log is mostly file contents and output that nobody will look for.
import { textOf, TOOLS, type Content, type SessionEvent } from '#libs/contract';
import { cleanText, clipText } from '#libs/redaction';
import { CALLS, errorLinesOf, RESULTS } from '../tool-events.js';

const MESSAGE = 16_000;
const ARGUMENT = 600;
const NAMES = 1500;
const FAILURE_ENDS = 1500;
const ERROR_LINES = 1500;

const MESSAGES = ['user.message', 'agent.message'];

export const EXCERPTED_TYPES = [...MESSAGES, ...CALLS, ...RESULTS];

/** Arguments that say what a call did and to what. Any other is taken for content, of which only the names are kept. */
const TELLING = /command|cmd|path|file|dir|url|pattern|query|description|question|subject/i;
/** As in `getUser`, `MAX_RETRIES` and `src/cart.ts`, where prose has none. */
const NAME = /[a-z][A-Z]|[A-Za-z]_[A-Za-z]|\w\/\w/;

/** Indexing a search would make it its own best hit, and what it found is indexed already. */
export function isRecall({ type, name }: SessionEvent): boolean {
  const tool = CALLS.includes(type) ? String(name).replace(/^.*carryover[_.]+/, '') : '';
  return Object.hasOwn(TOOLS, tool) && TOOLS[tool as keyof typeof TOOLS].effect === 'reads';
}

function* stringsIn(value: unknown, key = ''): Generator<[key: string, text: string]> {
  if (typeof value === 'string') yield [key, value];
  else if (Array.isArray(value)) for (const item of value) yield* stringsIn(item, key);
  else if (typeof value === 'object' && value !== null)
    for (const [name, item] of Object.entries(value)) yield* stringsIn(item, name);
}

function ofCall(input: unknown): string {
  const strings = [...stringsIn(input)];
  const telling = strings
    .filter(([key]) => TELLING.test(key))
    .map(([, text]) => text)
    .join(' ');
  const shown = clipText(telling, ARGUMENT);
  const words = strings.flatMap(([, text]) => text.match(/[\w./-]{4,120}/g) ?? []);
  const names = [...new Set(words)].filter((word) => NAME.test(word) && !shown.includes(word));
  return `${shown}\n${clipText(names.join(' '), NAMES)}`;
}

function ofResult(output: string, failed: boolean): string {
  const ends = failed ? clipText(output, FAILURE_ENDS) : '';
  return `${ends}\n${clipText(errorLinesOf(output, ends), ERROR_LINES)}`;
}

export function excerptOf(event: SessionEvent): string {
  const words = (): string => textOf((event.content ?? []) as Content);
  if (MESSAGES.includes(event.type)) return cleanText(clipText(words(), MESSAGE)).trim();
  return cleanText(
    CALLS.includes(event.type) ? ofCall(event.input) : ofResult(words(), event.is_error === true),
  ).trim();
}
