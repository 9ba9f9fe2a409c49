// Everything that the CLI prints passes through here, so that text from the server cannot drive the terminal.

/** Control characters but for tab and newline, and the marks that reorder text on screen. */
const UNPRINTABLE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

let outlivesOutput = false;
let printedJson = false;

/** For a command that has something to clean up: it runs to its end, though nobody reads what it prints. */
export function outliveOutput(): void {
  outlivesOutput = true;
}

/** A reader that has had enough, as `head` has, ends the command quietly and changes no exit code. */
function onOutputError(error: NodeJS.ErrnoException): void {
  if (error.code !== 'EPIPE') {
    warn(`carryover: Cannot write the output: ${error.message}`);
    process.exitCode = 1;
  }
  // A server has a listener of its own, since it must stop Postgres first.
  if (!outlivesOutput && process.stdout.listenerCount('error') === 1) process.exit();
}

process.stdout.on('error', onOutputError);
process.stderr.on('error', () => undefined);

export function printable(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(UNPRINTABLE, escaped);
}

export function print(text = ''): void {
  process.stdout.write(`${printable(text)}\n`);
}

/** Part of a long text, at the reader's pace. Its line ends stay as they are, even one that two parts share. */
export async function printPiece(text: string): Promise<void> {
  const lines = text.split(/\r(?=\n|$)/);
  if (!process.stdout.write(lines.map(printable).join('\r')))
    await new Promise((resolve) => process.stdout.once('drain', resolve));
}

export function warn(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** The escapes that `printable` adds are JSON's own, so the value reads back unchanged. */
export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
  printedJson = true;
}

/** On one line, so that it may end a stream of events. A command that has printed its one object gets no second. */
export function printJsonError(code: string, message: string): void {
  if (!printedJson) print(JSON.stringify({ error: { code, message } }));
}

export interface JsonOption {
  json?: boolean;
}

/** Prints `value` as JSON with `--json`, and otherwise as `describe` words it. */
export function report<Value>(options: JsonOption, value: Value, describe: (value: Value) => string): void {
  if (options.json) printJson(value);
  else print(describe(value));
}

/** For a secret that has just been made. Only that goes to standard output, so that a script can take it. */
export function shownOnce(about: string, secret: string): string {
  warn(`${about}. It is not shown again:`);
  return secret;
}

/** A list is `{data}` in JSON, as in the API. */
export function reportList<Item>(
  options: JsonOption,
  data: Item[],
  describe: (items: Item[]) => string,
  ifEmpty?: string,
): void {
  report(options, { data }, () => (data.length === 0 && ifEmpty ? ifEmpty : describe(data)));
}

/** A line for each name that has a value. */
export function facts(values: Record<string, string | null | undefined>): string {
  const [first = [], ...rest] = Object.entries(values).flatMap(([name, value]) => (value ? [[`${name}:`, value]] : []));
  return table(first, rest);
}

export function table(header: string[], rows: string[][]): string {
  const lines = [header, ...rows].map((row) => row.map((cell) => printable(cell).replace(/\s+/g, ' ')));
  const widths = header.map((_, column) => lines.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0));
  const pad = (cell: string, column: number): string => cell.padEnd(widths[column] ?? 0);
  return lines.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}
