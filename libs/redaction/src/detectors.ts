// Every pattern here starts at a fixed word or is bounded, so that finding secrets takes time linear in the text.
import { isVariableName, kindOfName, type NameKind } from './names.js';
import { type Confidence, isCode, isStandIn, judgeLiteral, looksGenerated } from './values.js';

export interface Finding {
  start: number;
  end: number;
  kind: string;
  confidence: Confidence;
}

type Detector = (text: string) => Iterable<Finding>;

/** Finds the group `secret` of each match, which must end the match. */
function detector(
  kind: string,
  pattern: RegExp,
  judge: (secret: string) => Confidence | undefined = () => 'certain',
): Detector {
  return function* (text) {
    for (const match of text.matchAll(pattern)) {
      const secret = match.groups?.secret ?? '';
      const confidence = judge(secret);
      const end = match.index + match[0].length;
      if (confidence) yield { start: end - secret.length, end, kind, confidence };
    }
  };
}

/** The start of a word, also right after an escaped line end in JSON. */
const WORD_START = String.raw`(?:(?<![\w-])|(?<=\\[nrt]))`;

const TOKEN_FORMATS: Record<string, string> = {
  'Anthropic API key': String.raw`sk-ant-[\w-]{16,}`,
  'API key': String.raw`sk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{20,}|[A-Za-z\d]{20,})|(?:gsk_|xai-|pplx-)[A-Za-z\d]{40,}`,
  'AWS access key': String.raw`(?:AKIA|ASIA)[A-Z\d]{16}\b`,
  'Carryover API key': String.raw`(?:cok|co|carryover)_[A-Za-z\d]{32,}`,
  'GitHub token': String.raw`gh[pousr]_[A-Za-z\d]{20,}|github_pat_\w{22,}`,
  'GitLab token': String.raw`gl(?:pat|rt|dt|ptt)-[\w-]{20,}`,
  'Google credential': String.raw`AIza[\w-]{30,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}`,
  'JSON web token': String.raw`eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]{8,}`,
  'package registry token': String.raw`(?:npm|hf)_[A-Za-z\d]{30,}|pypi-AgE[\w-]{30,}|dckr_pat_[\w-]{20,}`,
  'service token': String.raw`SG\.[\w-]{16,}\.[\w-]{16,}|(?:shp(?:at|ss|ca)|do[por]_v1)_[a-f\d]{32,}|hv[sb]\.[\w-]{24,}|lin_api_\w{32,}|AGE-SECRET-KEY-1[A-Z\d]{50,}`,
  'Slack token': String.raw`(?:xox[abeprs]|xapp)-\d[A-Za-z\d-]{10,}`,
  'Stripe key': String.raw`[sr]k_(?:live|test)_[A-Za-z\d]{16,}|whsec_[A-Za-z\d]{24,}`,
};

const judgeToken = (token: string): Confidence => (/x{8}|your[-_]|[-_]here$/i.test(token) ? 'possible' : 'certain');
const judgePassword = (value: string): Confidence | undefined =>
  isStandIn(value) ? undefined : (judgeLiteral('password', value) ?? 'possible');

function judgeBearer(value: string): Confidence | undefined {
  if (isStandIn(value)) return undefined;
  return looksGenerated(value) ? 'certain' : undefined;
}

const PRIVATE_KEY = /-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----/g;
const KEY_LINE = /[A-Za-z\d+/]{20}[A-Za-z\d+/=]*/g;

/** A key that was cut off has no end line: its lines are masked for as long as they follow one another. */
function* privateKeys(text: string): Iterable<Finding> {
  for (const header of text.matchAll(PRIVATE_KEY)) {
    const start = header.index + header[0].length;
    const dashes = text.indexOf('-----', start);
    const body = text.slice(start, dashes < 0 ? undefined : dashes);
    let length = 0;
    for (const line of body.matchAll(KEY_LINE)) {
      if (line.index - length > (length === 0 ? 120 : 40)) break;
      length = line.index + line[0].length;
    }
    if (length === 0) continue;
    if (text.startsWith('-----END', dashes) && body.length - length < 60) length = body.length;
    yield { start, end: start + length, kind: 'private key', confidence: 'certain' };
  }
}

const ASSIGNMENT =
  /(?:(?<![\w-])(?<!\\(?=[nrt]))|(?<=\\[nrt]))(?<name>[\w-]{3,100})(?:\\{0,7}["'`]\]?|\*\*)?(?:: ?(?:str|string|String)(?= ?=))?(?<sign>[ \t]{0,40}(?::=|=>|[:=])(?:\*\*(?= ))?[ \t]{0,40}|(?<=--[\w-]{3,100}) (?!-))/g;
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

function judgeBare(
  kind: NameKind,
  name: string,
  sign: string,
  value: string,
  endsLine: boolean,
): Confidence | undefined {
  const inShell = sign === '=' && (isVariableName(name) || name.startsWith('--'));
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

/** `name = value` in any of its spellings: shell, JSON (also escaped), YAML, source code, flags, query strings. */
function* assignments(text: string): Iterable<Finding> {
  let judgedUpTo = 0;
  for (const match of text.matchAll(ASSIGNMENT)) {
    const { name = '', sign = '' } = match.groups ?? {};
    const kind = match.index < judgedUpTo ? undefined : kindOfName(name);
    if (!kind) continue;
    const afterSign = match.index + match[0].length;
    const quote = matchAt(OPENING_QUOTE, text, afterSign) ?? '';
    const start = afterSign + quote.length;
    const quoted = quote ? quotedValue(text, start, quote) : undefined;
    const bare = quoted ?? matchAt(BARE_VALUE, text, start) ?? '';
    const value = quoted ?? withoutClosers(bare);
    const confidence =
      quoted === undefined
        ? judgeBare(kind, name, sign, value, matchAt(LINE_END, text, start + bare.length) !== undefined)
        : judgeLiteral(kind, value);
    if (confidence)
      yield { start, end: start + value.length, kind: kind === 'password' ? kind : 'credential', confidence };
    // A short value that is no secret may hold an assignment of its own. Reading long ones again would be quadratic.
    if (confidence || value.length > 200) judgedUpTo = start + value.length;
  }
}

export const DETECTORS: Detector[] = [
  privateKeys,
  ...Object.entries(TOKEN_FORMATS).map(([kind, format]) =>
    detector(kind, new RegExp(`${WORD_START}(?<secret>${format})`, 'g'), judgeToken),
  ),
  detector(
    'webhook address',
    /(?:hooks\.slack\.com\/services|discord(?:app)?\.com\/api\/webhooks)\/(?<secret>[\w/-]{24,})/g,
    judgeToken,
  ),
  detector('password in a URL', /:\/\/[^\s/:@"'<>]{0,200}:(?<secret>[^\s/"'<>]{1,500})(?=@[\w[])/g, judgePassword),
  detector('token in a URL', /https?:\/\/(?<secret>[\w-]{20,500})(?=@\w)/g, judgeBearer),
  detector('signature in a URL', /[?&](?:sig|X-Amz-Signature|X-Goog-Signature)=(?<secret>[\w%+/=-]{16,})/g),
  detector(
    'authorization header',
    /authorization\\{0,7}["']?\]? ?[:=,] ?\\{0,7}["'`]?(?:basic|bearer|token|apikey) (?<secret>[\w.~+/=-]{4,})/gi,
    (value) => (/^[a-z]{1,15}\.?$/.test(value) || isStandIn(value) ? undefined : 'certain'),
  ),
  detector('bearer token', /\bBearer (?<secret>[\w.~+/=-]{16,})/g, judgeBearer),
  detector('cookie', /\bcookie: ?(?<secret>[\w.-]{1,100}=[^\r\n"'`\\]{8,4096})/gi, (value) =>
    value.split(/[;=] ?/).some(looksGenerated) ? 'certain' : undefined,
  ),
  detector(
    'password in a command',
    /\b(?:curl\b[^\n|;]{0,200}? (?:-u ?|--user[ =])["']?[^\s:"']{1,100}:|mysql(?:dump|admin)?\b[^\n|;]{0,200}? -p["']?|sshpass -p ?["']?)(?<secret>[^\s"'`\\]{4,500})/g,
    judgePassword,
  ),
  detector('password', /\bpassword is:? ["'`]?(?<secret>[^\s"'`\\]{5,200}[^\s"'`\\.,;)])/gi, (value) =>
    /\d/.test(value) && /[a-z]/i.test(value) && !/^\d+-[a-z]+$|^(?:sha|argon|base|utf|pbkdf)/i.test(value)
      ? judgePassword(value)
      : undefined,
  ),
  assignments,
];
