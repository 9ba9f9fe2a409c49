import { tokenize } from './tokenizer.js';

/** What a query's text asks for. No character of it is an operator. */
export interface Query {
  /** A document scores by each of these that it has. */
  terms: string[];
  /** The terms that a document must have in order to hold the query's very text. */
  essential: string[];
  /** With only stop words and symbols to go by, having some of them means nothing. */
  needsAll: boolean;
  /** Texts that put a document first if it holds them as they were typed, but for case. */
  phrases: string[];
}

export function readQuery(text: string): Query {
  const typed = text.replaceAll('\0', ' ').toWellFormed().trim();
  const tokens = tokenize(typed);
  const termsOf = (kind: string): string[] => tokens.filter((token) => token.kind === kind).map(({ term }) => term);

  const words = termsOf('word');
  const essential = words.length > 0 ? words : termsOf('minor');
  const unquoted = /^["“](.+)["”]$/s.exec(typed)?.[1] ?? typed;
  return {
    terms: [...new Set([...essential, ...termsOf('variant')])],
    essential: [...new Set(essential)],
    needsAll: words.length === 0,
    // One word is found in any of its forms alike.
    phrases: tokens.length > 1 ? [...new Set([typed, unquoted])] : [],
  };
}
