// What search knows of English.
import { stem } from 'porter2';

/** Words that say little about a subject. They are indexed, but count only in a query that has no others. */
export const STOP_WORDS: ReadonlySet<string> = new Set(
  [
    'a an the this that these those some any each both few more most other such same own all no nor not only',
    'i me my myself we our ours ourselves you your yours yourself yourselves he him his himself she her hers herself',
    'it its itself they them their theirs themselves what which who whom when where why how here there',
    'am is are was were be been being have has had having do does did doing can will should would could',
    'and but or if because as until while so than then too very just now again once further',
    'of at by for with about against between into through during before after above below to from',
    'up down in out on off over under',
    // What an apostrophe leaves behind.
    's t ll ve don',
  ].flatMap((line) => line.split(' ')),
);

/** Stems that more often frame a question than name its subject, as in "what kind of cache did they mention". */
export const FRAMING_TERMS: ReadonlySet<string> = new Set(
  'kind type sort thing something many much likely might according say tell mention describe consider get make use'
    .split(' ')
    .map(stem),
);

/** Forms that no stemmer relates, each after its plain word. Those that are also other words, as `left` is, are not here. */
const IRREGULAR = `
  become became|begin began begun|break broke broken|bring brought|build built|buy bought|catch caught|child children
  choose chose chosen|come came|draw drew drawn|drive drove driven|eat ate eaten|fall fell fallen|feel felt|find found
  fly flew flown|forget forgot forgotten|freeze froze frozen|get got gotten|give gave given|go went gone goes
  grow grew grown|hang hung|hear heard|hide hid hidden|hold held|index indices|keep kept|know knew known|lead led
  lose lost|make made|man men|mean meant|meet met|override overrode overridden|overwrite overwrote overwritten|pay paid
  person people|rebuild rebuilt|rewrite rewrote rewritten|ride rode ridden|run ran|say said|see saw seen|sell sold
  send sent|show shown|sing sang sung|sit sat|sleep slept|speak spoke spoken|spend spent|stand stood|stick stuck
  swim swam|take took taken|teach taught|tell told|think thought|throw threw thrown|understand understood
  wear wore worn|win won|woman women|write wrote written`
  .trim()
  .split(/\s*[|\n]\s*/)
  .map((forms) => forms.split(' ').map(stem));

const PLAIN_STEMS = new Map(IRREGULAR.flatMap((forms) => forms.map((form) => [form, forms[0] ?? form])));

export function stemOf(word: string): string {
  const regular = stem(word);
  return PLAIN_STEMS.get(regular) ?? regular;
}

/** Every word with this stem starts as one of these does. */
export function startsOf(term: string): string[] {
  const forms = IRREGULAR.find(([plain]) => plain === term) ?? [term];
  // A stem's last letter need not be its word's: `happi` and `happy`, `hope` and `hoping`.
  return forms.map((form) => form.replace(/(?<=..)[eil]$/, ''));
}
