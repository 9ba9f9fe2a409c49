/** English words that say little about a subject. They are indexed, but count only in a query that has no others. */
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
