// From text to YAML's nodes. The library's own messages quote the file, so none of them is passed on.
import { Composer, isScalar, Lexer, Parser, type CST, type Document, type ErrorCode, type ParsedNode } from 'yaml';

export type Path = (string | number)[];

/** What is wrong, and at which character of the text. */
export interface Fault {
  offset: number;
  path: Path;
  cause: string;
}

/** Ends the reading, since to go on would cost too much. */
export class FatalFault extends Error {
  constructor(
    readonly offset: number,
    cause: string,
  ) {
    super(cause);
  }
}

/** A descriptor needs five levels. */
export const MOST_DEPTH = 32;
export const TOO_DEEP = `is nested deeper than the limit of ${MOST_DEPTH} levels`;
export const NO_TAGS = 'must not have a tag or start with "!": configuration is data, and runs no command';

const CAUSES: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: 'a backslash in double quotes starts an escape. Use single quotes',
  BAD_INDENT: 'the indentation does not fit the lines above, or a bracket there is not closed',
  BAD_SCALAR_START: 'a value that starts with this character needs quotes',
  BLOCK_AS_IMPLICIT_KEY: 'a value runs into a key. Check the indentation, and quote a value that holds ": "',
  MISSING_CHAR: 'a quote, bracket, comma, colon, hyphen or space is missing',
  MULTILINE_IMPLICIT_KEY: 'a key must be followed by a colon and a space. Check the indentation too',
  TAB_AS_INDENT: 'is indented with a tab. YAML takes only spaces',
  TAG_RESOLVE_FAILED: NO_TAGS,
};
const OTHER_CAUSE = 'is not valid YAML or JSON here. Check the indentation, quotes and brackets';

/** What a paste leaves behind. In a file that does not parse, it is the likely cause. */
const STRAYS: [RegExp, string][] = [
  [/^```/m, 'is a Markdown fence. Take it out'],
  [/^[ \t]*\/[/*]/m, 'a comment must start with #'],
  [/(?<=^ {0,64}|[:-])\u00a0/m, 'is a no-break space. Type a plain one'],
];

function straysIn(text: string): Fault[] {
  return STRAYS.flatMap(([pattern, cause]) => {
    const offset = text.search(pattern);
    return offset < 0 ? [] : [{ offset, path: [], cause }];
  });
}

/** The depth is watched while parsing, since composing recurses. */
function* tokensOf(text: string): Generator<CST.Token> {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > MOST_DEPTH) throw new FatalFault(parser.offset - 1, TOO_DEEP);
  }
  yield* parser.end();
}

const isEmpty = ({ contents }: Document.Parsed): boolean =>
  contents === null || (isScalar(contents) && contents.value === null);

/** The one document of the text. An empty one, as after a last `---`, does not count. */
export function parseSyntax(text: string): { root: ParsedNode } | { faults: Fault[] } {
  // The core schema even under `%YAML 1.1`, where `thinking: off` would be false.
  const composer = new Composer({ schema: 'core', merge: false, uniqueKeys: false });
  const documents = [...composer.compose(tokensOf(text), true, text.length)];
  const errors = documents.flatMap((document) => document.errors);
  const strays = errors.length > 0 ? straysIn(text) : [];
  if (strays.length > 0) return { faults: strays };
  // A tab makes nonsense of the lines after it.
  const tabs = errors.filter(({ code }) => code === 'TAB_AS_INDENT');
  const faults = (tabs.length > 0 ? tabs : errors).map(({ pos, code }) => ({
    offset: pos[0],
    path: [],
    cause: CAUSES[code] ?? OTHER_CAUSE,
  }));
  if (faults.length > 0) return { faults };

  const [first, second] = documents.filter((document) => !isEmpty(document));
  if (second) throw new FatalFault(second.range[0], 'a second document starts here. A file holds one descriptor');
  if (!first?.contents) throw new FatalFault(0, 'is empty. A descriptor needs at least `schema_version: 1`');
  return { root: first.contents };
}
