// Every pattern here starts at a fixed word or is bounded, so that finding secrets takes time linear in the text.
import { assignments } from './assignments.js';
import { longWords } from './long-words.js';
import { pairs } from './pairs.js';
import { type Confidence, type Finding, isStandIn, judgeLiteral, looksGenerated, QUOTED_OR_WORD } from './values.js';

interface Rule {
  kind: string;
  /** Every match holds one of these plain strings, in lower case. Compiling the pattern costs a hook more than looking. */
  cues: string[];
  pattern: RegExp;
  judge: (secret: string) => Confidence | undefined;
}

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

const TOKEN_KINDS = Object.keys(TOKEN_FORMATS);
/** At the start of a word, which includes right after an escaped line end in JSON. */
const TOKEN = new RegExp(String.raw`(?:(?<![\w-])|(?<=\\[nrt]))(?:(${Object.values(TOKEN_FORMATS).join(')|(')}))`, 'g');

/** Every token is all of `[\w.-]`, and at least this long. */
export const SHORTEST_TOKEN = 16;

function* tokens(text: string): Iterable<Finding> {
  for (const word of longWords(text, SHORTEST_TOKEN)) {
    // With the character before it, which may be the backslash of an escaped line end.
    const from = Math.max(0, word.start - 1);
    const piece = text.slice(from, word.end);
    if (piece.search(TOKEN) < 0) continue;
    for (const match of piece.matchAll(TOKEN)) {
      const [token, ...byFormat] = match;
      const kind = TOKEN_KINDS[byFormat.indexOf(token)] ?? 'token';
      const start = from + match.index;
      yield { start, end: start + token.length, kind, confidence: judgeToken(token) };
    }
  }
}

const PRIVATE_KEY = /-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----/g;
const KEY_LINE = /[A-Za-z\d+/]{20}[A-Za-z\d+/=]*/g;

/** A key that was cut off has no end line: its lines are masked for as long as they follow one another. */
function* privateKeys(text: string): Iterable<Finding> {
  if (!text.includes('PRIVATE KEY')) return;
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

/** As Kubernetes keeps keys: the whole PEM file in base64, which then starts with these letters. */
const ENCODED_PEM = /LS0tLS1CRUdJTi[A-Za-z\d+/]{40,}={0,2}/g;

function* encodedPrivateKeys(text: string): Iterable<Finding> {
  if (!text.includes('LS0tLS1CRUdJTi')) return;
  for (const { 0: encoded, index: start } of text.matchAll(ENCODED_PEM)) {
    // Without `Buffer`, since the console runs this too. So much of a match is always whole base64.
    if (atob(encoded.slice(0, 52)).includes('PRIVATE KEY'))
      yield { start, end: start + encoded.length, kind: 'private key', confidence: 'certain' };
  }
}

const judgeHeader = (value: string): Confidence | undefined =>
  /^[a-z]{1,15}\.?$/.test(value) || isStandIn(value) ? undefined : 'certain';

const judgeCookie = (value: string): Confidence | undefined =>
  value.split(/[;=] ?/).some(looksGenerated) ? 'certain' : undefined;

function judgeWordInProse(value: string): Confidence | undefined {
  const mixed = /\d/.test(value) && /[a-z]/i.test(value);
  return mixed && !/^\d+-[a-z]+$|^(?:sha|argon|base|utf|pbkdf)/i.test(value) ? judgePassword(value) : undefined;
}

const endingInValue = (lead: string): RegExp => new RegExp(`${lead}(?<secret>${QUOTED_OR_WORD})`, 'g');

const OUR_PREFIXES = ['cok_', 'cot_', 'coa_', 'cob_', 'coe_', 'cow_', 'coc_', 'coo_'];

/** In each pattern, the group `secret` ends the match. */
const RULES: Rule[] = [
  {
    // Exact enough to need no start of a word, so it is also found in an escaped URL.
    kind: 'Carryover secret',
    cues: OUR_PREFIXES,
    pattern: new RegExp(String.raw`(?<secret>(?:${OUR_PREFIXES.join('|')})[a-f\d]{48,})`, 'g'),
    judge: () => 'certain',
  },
  {
    kind: 'webhook address',
    cues: ['hooks'],
    pattern: /(?:hooks\.slack\.com\/services|discord(?:app)?\.com\/api\/webhooks)\/(?<secret>[\w/-]{24,})/g,
    judge: judgeToken,
  },
  {
    kind: 'password in a URL',
    cues: ['@'],
    pattern: /:\/\/[^\s/:@"'<>]{0,200}:(?<secret>[^\s/"'<>]{1,500})(?=@[\w[])/g,
    judge: judgePassword,
  },
  {
    // With a slash, unless that follows a port or a drive and so begins a path.
    kind: 'password in a URL',
    cues: ['@'],
    pattern:
      /:\/\/(?![A-Z]:\/)[^\s/:@"'<>[]{0,200}:(?!(?:\d{1,5}|\$\w{1,40}|port|PORT)[/?#])(?<secret>[^\s@"'<>]{1,500})(?=@[\w[])/g,
    judge: judgePassword,
  },
  {
    // A database's path holds no `@`, so here all up to the last one is the password.
    kind: 'password in a URL',
    cues: ['@'],
    pattern:
      /\b(?:postgres(?:ql)?|mysql|mariadb|mongodb|rediss?|amqps?)(?:\+\w{1,20})?:\/\/[^\s/:@"'<>[]{0,200}:(?<secret>(?:(?!:\/\/)[^\s?"'<>]){1,500})(?=@[\w[])/g,
    judge: judgePassword,
  },
  { kind: 'token in a URL', cues: ['@'], pattern: /https?:\/\/(?<secret>[\w-]{20,500})(?=@\w)/g, judge: judgeBearer },
  {
    kind: 'signature in a URL',
    cues: ['sig=', 'signature='],
    pattern: /[?&](?:sig|X-Amz-Signature|X-Goog-Signature)=(?<secret>[\w%+/=-]{16,})/g,
    judge: () => 'certain',
  },
  {
    kind: 'authorization header',
    cues: ['authorization'],
    pattern:
      /authorization\\{0,7}["']?\]? ?[:=,] ?\\{0,7}["'`]?(?:basic|bearer|token|apikey) (?<secret>[\w.~+/=-]{4,})/gi,
    judge: judgeHeader,
  },
  { kind: 'bearer token', cues: ['bearer '], pattern: /\bBearer (?<secret>[\w.~+/=-]{16,})/g, judge: judgeBearer },
  {
    kind: 'cookie',
    cues: ['cookie:'],
    pattern: /\bcookie: ?(?<secret>[\w.-]{1,100}=[^\r\n"'`\\]{8,4096})/gi,
    judge: judgeCookie,
  },
  {
    kind: 'password in a command',
    cues: ['curl', 'mysql', 'sshpass'],
    pattern: endingInValue(
      String.raw`\b(?:curl\b[^\n|;]{0,200}? (?:-u ?|--user[ =])["']?[^\s:"']{1,100}:|mysql(?:dump|admin)?\b[^\n|;]{0,200}? -p["']?|sshpass -p ?["']?)`,
    ),
    judge: judgePassword,
  },
  {
    kind: 'password in a command',
    cues: [' login', 'redis-cli'],
    pattern: endingInValue(
      String.raw`\b(?:(?:docker|podman|registry|az) login\b[^\n|;&]{0,200}? -p|redis-cli\b[^\n|;&]{0,200}? -a) ["']?`,
    ),
    judge: judgePassword,
  },
  {
    kind: 'password in SQL',
    cues: ["password '", 'identified '],
    pattern:
      /\b(?:(?:create|alter) (?:role|user) [^;']{1,200}?\bpassword|identified (?:with \w{1,40} )?by) '(?<secret>[^'\n]{4,500})/gi,
    judge: judgePassword,
  },
  {
    kind: 'password in a .netrc',
    cues: ['machine '],
    pattern: /\bmachine \S{1,200}\s{1,20}login \S{1,200}\s{1,20}password (?<secret>[^\s"'`\\]{4,500})/g,
    judge: judgePassword,
  },
  {
    kind: 'password',
    cues: ['password is'],
    pattern: /\bpassword is:? ["'`]?(?<secret>(?<=["'`])[^"'`\n\\]{6,200}(?=["'`])|[^\s"'`\\]{5,200}[^\s"'`\\.,;)])/gi,
    judge: judgeWordInProse,
  },
];

const CUES = new Set(RULES.flatMap(({ cues }) => cues));
const ANY_CUE = new RegExp([...CUES].map((cue) => cue.replace(/\W/g, '\\$&')).join('|'), 'i');

function* byRules(text: string): Iterable<Finding> {
  if (!ANY_CUE.test(text)) return;
  const lowered = text.toLowerCase();
  for (const { kind, cues, pattern, judge } of RULES) {
    if (!cues.some((cue) => lowered.includes(cue))) continue;
    for (const match of text.matchAll(pattern)) {
      const secret = match.groups?.secret ?? '';
      const confidence = judge(secret);
      const end = match.index + match[0].length;
      if (confidence) yield { start: end - secret.length, end, kind, confidence };
    }
  }
}

export const DETECTORS = [privateKeys, encodedPrivateKeys, tokens, byRules, assignments, pairs];
