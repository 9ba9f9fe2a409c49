// Text made of what a parser looks for, taken from its own source, and of what parsers tend to choke on.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

const SIGNS = Array.from(' \t\n\r\0"\'`\\/:;=,.-_+*#@&|!?$%~^<>()[]{}aZ09');
const ODD = [
  '\r\n',
  '\ufeff',
  '\ud800',
  '\u0301',
  '\u200d',
  '\u2028',
  'İ',
  'ß',
  'ﬃ',
  '漢',
  'ก',
  '한',
  '👩‍💻',
  '__proto__',
];

export function sourceOf(paths) {
  const files = paths.flatMap((path) => {
    const whole = join(ROOT, path);
    return statSync(whole).isFile() ? whole : readdirSync(whole).map((name) => join(whole, name));
  });
  const sources = files.filter((file) => /(?<!\.spec)\.ts$/.test(file)).sort();
  return sources.map((file) => readFileSync(file, 'utf8').replace(/^import .*|\/\*\*.*?\*\//gm, '')).join('\n');
}

/** Its strings, and the plain stretches of its regular expressions. */
export function wordsIn(source) {
  const strings = [...source.matchAll(/'([^'\n\\]{1,40})'/g)].map(([, text]) => text);
  const patterns = source.match(/(?<=[(=[,] ?|^ +)\/[^/ ].*\/[a-z]*|String\.raw`.*`/gm) ?? [];
  const stretches = patterns.flatMap((pattern) => pattern.replace(/\\\w/g, '|').match(/[\w <>:=-]{2,}/g) ?? []);
  return [...new Set([...strings, ...stretches])];
}

export class Texts {
  constructor(random, words) {
    Object.assign(this, { random, words });
  }

  piece = () => this.random.pick(this.random.pick([SIGNS, SIGNS, ODD, this.words, this.words]));

  short(most = 24) {
    return this.random.some(most, this.piece).join('');
  }

  /** One piece repeated between two others, which is what makes a parser go back over its input. Gives it at any length. */
  pumped() {
    const [before, unit, after] = [this.short(3), this.piece() + this.short(2), this.short(2)];
    return (length) => before + unit.repeat(Math.ceil(length / unit.length)) + after;
  }
}
