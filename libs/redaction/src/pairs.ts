import { HINT, kindOfName } from './names.js';
import { type Finding, judgeLiteral, looksGenerated, QUOTED_OR_WORD } from './values.js';

const NAME = String.raw`(?<name>[\w.-]{3,100})`;
const QUOTE = String.raw`\\{0,7}["']`;
const GAP = String.raw`(?:\s|\\{1,7}[rn]){0,40}`;
const WORD = `(?<value>${QUOTED_OR_WORD})`;

interface Form {
  /** Every match holds this, which is far quicker to look for. It is quickest if it starts with no alternatives. */
  cue: RegExp;
  /** The group `value` ends the match. */
  pattern: RegExp;
  /** For a form that harmless text has too, as in `set password rules`. */
  onlyGenerated?: boolean;
}

const form = (source: string): RegExp => new RegExp(source, 'gi');

const FORMS: Form[] = [
  // An XML element.
  { cue: /<\//, pattern: form(String.raw`<${NAME}>(?<value>[^<\n]{4,4096})(?=</)`) },
  // A name and a value side by side, in Kubernetes' YAML, JSON or XML attributes.
  {
    cue: /value/i,
    pattern: form(
      String.raw`(?:name|key)(?:${QUOTE})? ?[:=] ?(?:${QUOTE})?${NAME}(?:${QUOTE})?,?${GAP}(?:${QUOTE})?(?:parameter)?value(?:${QUOTE})? ?[:=] ?(?:${QUOTE})?${WORD}`,
    ),
  },
  // A call that sets a variable or gives its default.
  {
    cue: /\((?<=(?:define|env|get)\()/i,
    pattern: form(String.raw`\b(?:define|[gs]etenv|environ\.get|env)\( ?${QUOTE}${NAME}${QUOTE}, ?${QUOTE}${WORD}`),
  },
  // A Dockerfile's `ENV NAME value`, `aws configure set` and the shells that use no equals sign.
  {
    cue: /env |set/i,
    pattern: form(String.raw`\b(?:env|setenv|setx?(?: -[a-z]{1,3})?) ${NAME} (?:${QUOTE})?${WORD}`),
    onlyGenerated: true,
  },
  {
    cue: / is(?<=(?:key|token|secret) is)/i,
    pattern: form(
      String.raw`\b(?<name>(?:api|access|secret)[ _-]?key|token|secret) is:? ["'\x60]?(?<value>[\w+/=-]{16,4096})`,
    ),
    onlyGenerated: true,
  },
];

/** A telling name and its value, with something other than a sign between them. */
export function* pairs(text: string): Iterable<Finding> {
  if (!HINT.test(text)) return;
  for (const { cue, pattern, onlyGenerated } of FORMS) {
    if (!cue.test(text)) continue;
    for (const match of text.matchAll(pattern)) {
      const { name = '', value = '' } = match.groups ?? {};
      const kind = kindOfName(name);
      const confidence = kind && (!onlyGenerated || looksGenerated(value)) && judgeLiteral(kind, value);
      const end = match.index + match[0].length;
      if (confidence)
        yield { start: end - value.length, end, kind: kind === 'password' ? kind : 'credential', confidence };
    }
  }
}
