import type { NameKind } from './names.js';

export const MASK = '[REDACTED]';

/** Capture masks both. Only a `certain` secret is reason to refuse a write. */
export type Confidence = 'certain' | 'possible';

export interface Finding {
  start: number;
  end: number;
  kind: string;
  confidence: Confidence;
}

const STAND_INS = [
  /^[\^~>=v]*\d+(?:[.:]\d+)+(?:-[a-z]+[.\d]*)?$/,
  /^(?:[<[{(]|\$[{(]|\$[A-Za-z_]+\d?$|\$[A-Z\d_]+$|\$env:|%[\w(]|#\{|\\+\$)/,
  /^(?:~|\.{1,2})\/|^\/[a-z]+\/|^[a-z]+:\/\/|^(?:env|file|vault|secret|arn|ssm):/,
  /\$\{|\{\{|\.\.\.|…|\*{3}|•{3}|\[REDACTED|^(?:[a-z]+[-_]){0,3}x{3}[x_-]*$/i,
  /^(?:your|insert|replace|enter)[-_ A-Z]|^YOUR|^(?:INSERT|REPLACE)_|[-_](?:here|HERE)$/,
  /^[A-Z]+(?:_[A-Z]+\d?)+$/,
  /^(?:true|false|yes|no|on|off|null|nil|none|undefined|unset|empty|string|str|text|bytes|number|int|bool|boolean|any|unknown|never|required|optional|hidden|masked|redacted|placeholder|example|todo|tbd|change-?me|include|omit|same-origin|inherit|read|write|bearer|basic|pass|passwd|password|secret|token|key|value)$/i,
];

/** A variable, a path, a version, a placeholder or a keyword: it stands where a secret would, and is none. */
export function isStandIn(value: string): boolean {
  return STAND_INS.some((pattern) => pattern.test(value));
}

export function looksGenerated(value: string): boolean {
  if (value.length < 16 || /\s/.test(value)) return false;
  const changes = value.match(/\d[A-Za-z]|[A-Za-z]\d|[a-z][A-Z]{2}/g)?.length ?? 0;
  return changes >= 3;
}

/** A label or a message, as in `password: 'Must be longer'`. Lower-case words may be a passphrase. */
const isSentence = (value: string): boolean => /\s/.test(value) && /^\p{Lu}|^\s|\s$|password|[.:?]$/u.test(value);
const isMixedWord = (word: string): boolean =>
  /\d/.test(word) && /\p{L}/u.test(word) && !/^(?:sha|argon|base|utf|pbkdf|oauth)-?\d/i.test(word);

/** Most of its words mix letters and digits, as those of no sentence do. */
function isScrambled(value: string): boolean {
  const words = value.trim().split(/\s+/);
  return words.length > 1 && words.filter(isMixedWord).length > words.length / 2;
}

const isWords = (value: string): boolean => /^[\p{L}\s_.-]+$/u.test(value);

/** Judges a value that is known to be data, not code: a quoted string, a JSON value, a shell variable's. */
export function judgeLiteral(kind: NameKind, value: string): Confidence | undefined {
  if (value.length < 4 || isStandIn(value)) return undefined;
  if (kind !== 'ambiguous' && isScrambled(value)) return 'certain';
  if (isSentence(value)) return undefined;
  if (looksGenerated(value)) return 'certain';
  if (kind === 'ambiguous')
    return value.length >= 8 && /^(?=\S*\d)(?=\S*[a-z])[\w+/=-]+$/i.test(value) ? 'possible' : undefined;
  if (kind === 'credential' && (/\s/.test(value) || /^\d{1,8}$/.test(value))) return undefined;
  return isWords(value) && value.length < 20 ? 'possible' : 'certain';
}

/** A shell variable or a flag seldom holds a label, so its words are a passphrase unless they read as a prompt. */
export function judgePhrase(kind: NameKind, value: string): Confidence | undefined {
  const isPhrase = /\S\s+\S/.test(value) && !/password|secret|token|key|[.:?]\s*$|\$[A-Z_(]/i.test(value);
  return kind !== 'ambiguous' && isPhrase && !isStandIn(value) ? 'possible' : undefined;
}

/** A pattern for a value: all that is between quotes if it stands right after one, and otherwise one word. */
export const QUOTED_OR_WORD = String.raw`(?<=")[^\s"\\][^"\n\\]{3,4096}(?=\\{0,7}")|(?<=')[^\s'\\][^'\n\\]{3,4096}(?=\\{0,7}')|[^\s"'\x60\\]{4,4096}`;

const IDENTIFIER_PATH = /^[!&*@:]{0,2}[A-Za-z_$][\w$]*(?:(?:[?!]?\.|::|->)[A-Za-z_$][\w$]*)*[!?:]?$/;
const NAMES_A_SECRET = /[a-z\d](?:Password|Token|Key|Secret)$/;
const NUMBERED_NAME =
  /(?:token|key|secret|password|arg|param|value)_?\d$|^[a-z_]*(?:8|16|32|64|128|256|512)(?:[A-Z_][A-Za-z_]*)?$/i;

/** Whether unquoted text after `name =` or `name:` reads as an expression or a type. */
export function isCode(value: string): boolean {
  if (/^(?:[=>]|[\w$.:!?&*@>-]*[([<])/.test(value)) return true;
  if (/^(?:0x[\da-f]{1,8}|[a-z]+=[a-z]+)$/i.test(value)) return true;
  if (IDENTIFIER_PATH.test(value) && NAMES_A_SECRET.test(value)) return true;
  if (!IDENTIFIER_PATH.test(value) || looksGenerated(value)) return false;
  return !/\d/.test(value) || /\.|::|->/.test(value) || NUMBERED_NAME.test(value);
}
