import { tokenize, type Token } from './tokenizer.js';

/** Text that a document may hold as it was typed, but for case and the breaks between words. */
export interface Phrase {
  /** A regular expression that means the same to Postgres and to JavaScript. */
  pattern: string;
  /** A document that lacks one of these cannot hold it. */
  terms: string[];
}

/** What a query's text asks for. Only a pair of double quotes is an operator. */
export interface Query {
  /** A document scores by each of these that it has. */
  terms: string[];
  /** Its words in order, less the stop words. */
  words: string[];
  /** With only stop words and symbols to go by, having some of them means nothing. */
  needsAll: boolean;
  /** Every hit holds these. */
  quoted: Phrase[];
  /** It has words outside the quotes, to go by if nothing holds the phrases. */
  hasLooseWords: boolean;
  /** All of it, which puts a document first. One plain word is found in any of its forms alike. */
  whole?: Phrase;
}

const QUOTED = /["“]([^"“”]+)["”]/g;

/** To Postgres, a no-break space is not white space. */
const BREAK = String.raw`[\s\u00a0\u2007\u202f\ufeff]+`;

export const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

const termsOf = (tokens: Token[], kind: Token['kind']): string[] =>
  tokens.filter((token) => token.kind === kind).map(({ term }) => term);

function phraseOf(text: string): Phrase {
  const tokens = tokenize(text);
  // `UserById` is in `getUserById`, which has its parts but not the word.
  const terms = tokens.flatMap((word) => {
    if (word.kind !== 'word') return [];
    const parts = tokens.filter(({ start, end }) => start >= word.start && end <= word.end);
    const variants = termsOf(parts, 'variant');
    return variants.length > 0 ? variants : [word.term];
  });
  return {
    pattern: text.trim().split(/\s+/).map(escaped).join(BREAK),
    terms: [...new Set(terms)],
  };
}

/** A query of stop words and symbols, or of quoted text alone, is looked for as it is typed. */
export const hasMeaning = (text: string): boolean => readQuery(text).hasLooseWords;

export function readQuery(text: string): Query {
  const typed = text.replaceAll('\0', ' ').toWellFormed().trim();
  const tokens = tokenize(typed);
  const words = termsOf(tokens, 'word');
  const quoted = [...typed.matchAll(QUOTED)].flatMap(([, phrase]) => (phrase?.trim() ? [phrase] : []));
  // The quotes around a phrase need not be in the text.
  const bare = quoted.length > 0 ? tokenize(typed.replace(QUOTED, ' $1 ')) : tokens;
  return {
    terms: [...new Set([...(words.length > 0 ? words : termsOf(bare, 'minor')), ...termsOf(tokens, 'variant')])],
    words,
    needsAll: words.length === 0,
    quoted: quoted.map(phraseOf),
    hasLooseWords: tokenize(typed.replace(QUOTED, ' ')).some(({ kind }) => kind === 'word'),
    whole: tokens.length > 1 ? phraseOf(typed) : undefined,
  };
}
