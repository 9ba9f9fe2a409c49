import { stemOf, STOP_WORDS } from './english.js';

/** Stored with each document. Raise it whenever the same text would give other terms, a new stemmer included. */
export const TOKENIZER_VERSION = 1;

export interface Token {
  term: string;
  /**
   * - `word`: a word, or two neighbouring characters of a script that has no spaces
   * - `variant`: another reading of text that words cover too, such as all of `db-01` or the `User` of `getUser`
   * - `minor`: a stop word, a symbol, or a fragment such as the `31` of `31T10` or one character of several. A query
   *   can find it, but asks for it only when it has no word.
   */
  kind: 'word' | 'variant' | 'minor';
  start: number;
  end: number;
}

const LONGEST_TERM = 64;

// Korean has spaces, but its particles join the word before them.
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ーｰﾞﾟ`;
const LETTERS = String.raw`[[\p{L}\p{N}]--[${UNSPACED}]][[\p{L}\p{N}\p{M}]--[${UNSPACED}]]*`;
const PIECE = new RegExp(
  String.raw`(?<run>[${UNSPACED}][${UNSPACED}\p{M}]*)|(?<name>${LETTERS}(?:[\-_.\/:@]{1,2}${LETTERS})*(?:\+\+|#)?)|[\p{P}\p{S}]`,
  'gv',
);
const WORD_OR_SYMBOL = /(?<word>[\p{L}\p{N}\p{M}]+)|./gu;
const HUMP = /(?<=[\p{Ll}\p{N}])(?=\p{Lu}\p{Ll})|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;
const DIGIT_EDGE = /(?<=\d)(?=\p{L})|(?<=\p{L})(?=\d)/u;
/** Found by its first characters too, as git shows a commit. */
const HASH = /^(?=.*\d)(?=.*[a-f])[\da-f]{8,}$/;
const SHORT_HASH = 7;
/** One character as it is seen, also where a sound mark or Korean letters were saved apart from it. */
const CHARACTER = /.[\p{M}ﾞﾟ\u1160-\u11ff]*/gu;

/** Letters that Unicode does not take apart into a base and an accent. */
const PLAIN_LETTERS: Record<string, string> = { ß: 'ss', æ: 'ae', œ: 'oe', ø: 'o', ł: 'l', đ: 'd', ı: 'i', ς: 'σ' };

/** Takes out case, accents and width. */
export function fold(text: string): string {
  if (/^[ -~]*$/.test(text)) return text.toLowerCase();
  return text
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[\u0300-\u036f\ufe00-\ufe0f]/g, '')
    .replace(/[ßæœøłđıς]/g, (letter) => PLAIN_LETTERS[letter] ?? letter)
    .normalize('NFC');
}

/** Documents and queries are read the same way. Places are in the text as given. */
export function tokenize(text: string): Token[] {
  const tokens: Token[] = [];
  for (const { 0: piece, index, groups } of text.matchAll(PIECE)) {
    if (groups?.name) readName(tokens, piece, index);
    else if (groups?.run) readRun(tokens, piece, index);
    else tokens.push(token('minor', piece, index));
  }
  return tokens;
}

function token(kind: Token['kind'], text: string, start: number): Token {
  const term = fold(text.slice(0, LONGEST_TERM * 4))
    .slice(0, LONGEST_TERM)
    .toWellFormed();
  return { term, kind, start, end: start + text.length };
}

function wordToken(kind: Token['kind'], text: string, start: number): Token {
  const word = token(kind, text, start);
  if (STOP_WORDS.has(word.term)) word.kind = 'minor';
  else if (/^[a-z]+$/.test(word.term)) word.term = stemOf(word.term);
  return word;
}

/** A word, or words joined as in `src/auth/tokenStore.ts`, `2026-03-31` and `C++`: whole, and in parts. */
function readName(tokens: Token[], name: string, start: number): void {
  if (/^[A-Z]?[a-z]+$/.test(name)) {
    tokens.push(wordToken('word', name, start));
    return;
  }
  const parts = [...name.matchAll(WORD_OR_SYMBOL)];
  if (parts.length > 1) tokens.push(token('variant', name, start));
  for (const { 0: part, index, groups } of parts) {
    if (groups?.word) readWord(tokens, part, start + index);
    else tokens.push(token('minor', part, start + index));
  }
}

function readWord(tokens: Token[], word: string, start: number): void {
  tokens.push(wordToken('word', word, start));
  if (word.length > LONGEST_TERM) return;
  if (HASH.test(word)) {
    tokens.push(token('minor', word.slice(0, SHORT_HASH), start));
    return;
  }
  const readParts = (kind: Token['kind'], parts: string[]): void => {
    let offset = start;
    for (const part of parts.length > 1 ? parts : []) {
      tokens.push(wordToken(kind, part, offset));
      offset += part.length;
    }
  };
  readParts('variant', word.split(HUMP));
  readParts('minor', word.split(DIGIT_EDGE));
}

/** With no spaces to go by, any two neighbours may be a word, and so may one character. */
function readRun(tokens: Token[], run: string, start: number): void {
  const characters = [...run.matchAll(CHARACTER)];
  for (const [position, { 0: character, index }] of characters.entries()) {
    const next = characters[position + 1]?.[0];
    tokens.push(token(characters.length === 1 ? 'word' : 'minor', character, start + index));
    if (next) tokens.push(token('word', character + next, start + index));
  }
}
