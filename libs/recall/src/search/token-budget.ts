// No model's tokenizer is at hand, so a token is taken for four bytes.
import type { SearchHit } from '#libs/contract';

export const BYTES_PER_TOKEN = 4;

const USUAL_SNIPPET = 240;
const SHORTEST_SNIPPET = 120;
const LONGEST_SNIPPET = 2000;
/** About what a hit takes without its snippet, and the share of the rest that is not highlights. */
const HIT_BYTES = 520;
const TEXT_SHARE = 0.7;

/** A large budget buys longer snippets, and a small one shorter ones before it costs hits. */
export function snippetLengthFor(maxTokens: number | undefined, hits: number): number {
  if (maxTokens === undefined) return USUAL_SNIPPET;
  const room = ((maxTokens * BYTES_PER_TOKEN) / hits - HIT_BYTES) * TEXT_SHARE;
  return Math.round(Math.min(Math.max(room, SHORTEST_SNIPPET), LONGEST_SNIPPET));
}

export function hitsWithin(maxTokens: number | undefined, hits: SearchHit[]): SearchHit[] {
  if (maxTokens === undefined) return hits;
  let bytes = 1;
  return hits.filter((hit) => (bytes += Buffer.byteLength(JSON.stringify(hit)) + 1) <= maxTokens * BYTES_PER_TOKEN);
}
