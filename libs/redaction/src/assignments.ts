import { HINT, isVariableName, kindOfName, type NameKind } from './names.js';
import { type Confidence, type Finding, isCode, isStandIn, judgeLiteral, judgePhrase } from './values.js';

/** Starts at the telling word and reads the name's start backwards, which is far quicker than trying every name. */
const NAME = new RegExp(String.raw`(?:${HINT.source})[\w-]{0,60}(?<=([\w-]{3,100}))`, 'gi');
/** What stands between a name and its value: a closing quote, a type, and the sign itself. */
const SIGN =
  /(?:\\{0,7}["'`]\]?|\*\*)?(?:: ?(?:str|string|String)(?= ?=))?([ \t]{0,40}(?::=|=>|[:=])(?:\*\*(?= ))?[ \t]{0,40})/y;
const OPENING_QUOTE = /\\{0,7}["'`]/y;
const BARE_VALUE = /(?:[^\s"'`\\,;&]|[,;&](?![\s"'`\\]|$|[\w-]{1,40}[=:]|&)){1,4096}/y;
const LINE_END = /[ \t]{0,40}(?:$|[\r\n#]|\\+[rn])/y;
const LONGEST_VALUE = 4096;

function matchAt(pattern: RegExp, text: string, index: number): string | undefined {
  pattern.lastIndex = index;
  return pattern.exec(text)?.[0];
}

/** The text up to the quote that closes `quote`, which inside JSON comes with its backslashes. */
function quotedValue(text: string, start: number, quote: string): string | undefined {
  const rest = text.slice(start, start + LONGEST_VALUE);
  let end = rest.indexOf(quote);
  while (end > 0 && rest[end - 1] === '\\' && rest[end - 2] !== '\\') end = rest.indexOf(quote, end + 1);
  const value = rest.slice(0, end);
  return end < 0 || value.includes('\n') ? undefined : value;
}

const isShell = (name: string, sign: string): boolean =>
  name.startsWith('--') ? sign === '=' || sign === ' ' : sign === '=' && isVariableName(name);

function judgeBare(
  kind: NameKind,
  name: string,
  sign: string,
  value: string,
  endsLine: boolean,
): Confidence | undefined {
  const inShell = sign === '=' && isShell(name, sign);
  if (inShell && !/^[\w.]*[([]|^(?:process|os|settings|config|env)\./.test(value)) return judgeLiteral(kind, value);
  if (!isCode(value) && !/^[\p{L}/-]+[.:!?]?$/u.test(value)) return judgeLiteral(kind, value);
  // In YAML, a plain word is data.
  const inYaml = kind !== 'ambiguous' && sign.startsWith(':') && endsLine && /^[a-z-]{6,}$/.test(value);
  return inYaml && !isStandIn(value) ? 'possible' : undefined;
}

function withoutClosers(value: string): string {
  let end = value.length;
  while (end > 0 && ')]}.:'.includes(value.charAt(end - 1))) end -= 1;
  return value.endsWith('...') ? value : value.slice(0, end);
}

function* namesWithSigns(text: string): Iterable<{ name: string; sign: string; afterSign: number }> {
  for (const match of text.matchAll(NAME)) {
    const end = match.index + match[0].length;
    const word = match[1] ?? '';
    // Inside JSON, the `n` of a line end runs into the name.
    const name = text[end - word.length - 1] === '\\' ? word.replace(/^[nrt]/, '') : word;
    SIGN.lastIndex = end;
    const [between, sign] = SIGN.exec(text) ?? [];
    if (between && sign) yield { name, sign, afterSign: end + between.length };
    else if (name.startsWith('--') && text[end] === ' ' && text[end + 1] !== '-')
      yield { name, sign: ' ', afterSign: end + 1 };
  }
}

/** `name = value` in any of its spellings: shell, JSON (also escaped), YAML, source code, flags, query strings. */
export function* assignments(text: string): Iterable<Finding> {
  if (![':', '=', '--'].some((sign) => text.includes(sign))) return;
  let judgedUpTo = 0;
  for (const { name, sign, afterSign } of namesWithSigns(text)) {
    const kind = afterSign <= judgedUpTo ? undefined : kindOfName(name);
    if (!kind) continue;
    const quote = matchAt(OPENING_QUOTE, text, afterSign) ?? '';
    const start = afterSign + quote.length;
    const quoted = quote ? quotedValue(text, start, quote) : undefined;
    const bare = quoted ?? matchAt(BARE_VALUE, text, start) ?? '';
    const value = quoted ?? withoutClosers(bare);
    const confidence =
      quoted === undefined
        ? judgeBare(kind, name, sign, value, matchAt(LINE_END, text, start + bare.length) !== undefined)
        : (judgeLiteral(kind, value) ?? (isShell(name, sign) ? judgePhrase(kind, value) : undefined));
    if (confidence)
      yield { start, end: start + value.length, kind: kind === 'password' ? kind : 'credential', confidence };
    // A short value that is no secret may hold an assignment of its own. Reading long ones again would be quadratic.
    if (confidence || value.length > 200) judgedUpTo = start + value.length;
  }
}
