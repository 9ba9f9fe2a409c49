// When a conversation must be shortened, and where it is cut.
import { textOf, type Content } from '#libs/contract';
import { clipText } from '#libs/redaction';
import type { Conversation, Exchange } from './conversation.js';

/** Of what a model can be sent: the point at which to compact, and how much is then kept as it is. */
const FULL = 0.8;
const KEPT = 0.25;

// Guesses, for what a provider has not counted yet. It refuses a request of over some 30 MB whatever its tokens.
const CHARACTERS_PER_TOKEN = 3;
const tokensOfFile = (base64: string): number => 1500 + base64.length / 200;

const RESULT_SHOWN = 2000;

export interface Cut {
  /** The last event that the summary stands for. */
  through: number;
  transcript: string;
}

/** `overhead` is the length of the system prompt and the tools. */
export function isFull({ summary, exchanges, counted }: Conversation, room: number, overhead: number): boolean {
  // Straight after a summary, another would gain nothing.
  if (summary && !counted) return false;
  const guessed = (overhead + (summary?.length ?? 0)) / CHARACTERS_PER_TOKEN + tokensOf(exchanges);
  const lastResults = tokensOfContent(resultsOf(exchanges[(counted?.exchanges ?? 0) - 1]));
  const known = counted?.tokens ? counted.tokens + lastResults + tokensOf(exchanges.slice(counted.exchanges)) : 0;
  // A server that counts nothing, or that cuts a long prompt before it counts, is no guide. The guess runs high.
  return Math.max(known, known > 0 ? guessed * 0.75 : guessed) > room * FULL;
}

/** Nothing if there is nothing to summarise. Only once a provider has refused is a request that stands alone cut too. */
export function cutOf(
  { summary, exchanges }: Conversation,
  room: number,
  end: number,
  wasRefused: boolean,
): Cut | undefined {
  if (exchanges.length === 1 && !(wasRefused && exchanges[0]?.input.length)) return undefined;
  let [start, tokens] = [exchanges.length, 0];
  // What is yet to be answered may take more room than the rest, since it is what the person is waiting on.
  for (; start > 1; start--) {
    tokens += tokensOf(exchanges.slice(start - 1, start));
    if (tokens > room * KEPT * (start === exchanges.length ? 2 : 1)) break;
  }
  const older = [summary && `[summary of what came before]\n${summary}`, ...exchanges.slice(0, start).flatMap(linesOf)];
  const transcript = clipText(older.filter(Boolean).join('\n\n'), Math.floor(room * FULL * CHARACTERS_PER_TOKEN * 0.8));
  return { through: exchanges[start]?.after ?? end, transcript: transcript.toWellFormed() };
}

function linesOf({ input, texts, calls }: Exchange): string[] {
  return [
    input.length > 0 ? `[user]\n${textOf(input)}` : '',
    ...texts.map((text) => `[agent]\n${text}`),
    ...calls.map(({ name, input: given, result }) => {
      const outcome = clipText(textOf(result?.content), RESULT_SHOWN);
      return `[agent calls ${name}]\n${clipText(JSON.stringify(given ?? {}), RESULT_SHOWN)}\n[${result?.isError ? 'error' : 'result'}]\n${outcome}`;
    }),
  ];
}

const resultsOf = (exchange: Exchange | undefined): Content =>
  exchange?.calls.flatMap(({ result }) => result?.content ?? []) ?? [];

function tokensOf(exchanges: Exchange[]): number {
  let tokens = 0;
  for (const exchange of exchanges) {
    const { input, thoughts, texts, calls } = exchange;
    const written = [
      ...thoughts.map(({ text }) => text),
      ...texts,
      ...calls.map((call) => JSON.stringify(call.input ?? {})),
    ];
    tokens +=
      written.reduce((sum, text) => sum + text.length, 0) / CHARACTERS_PER_TOKEN +
      tokensOfContent([...input, ...resultsOf(exchange)]);
  }
  return tokens;
}

function tokensOfContent(content: Content): number {
  return content.reduce((sum, { text, source }) => {
    const { data } = (source ?? {}) as { data?: unknown };
    return (
      sum +
      (typeof text === 'string'
        ? text.length / CHARACTERS_PER_TOKEN
        : tokensOfFile(typeof data === 'string' ? data : ''))
    );
  }, 0);
}
