// The few lines of a failed command's output that a colleague would paste.

const LINES = 20;
const LENGTH = 1400;
const LINE_LENGTH = 240;

const NOISE = new RegExp(
  [
    // Tests that passed, and steps that merely happened.
    String.raw`^\s*(?:[✓✔√] |ok \d|PASS |--- PASS|=== RUN|# Subtest|Compiling |Downloading |test .* \.\.\. ok$)`,
    // Rulers, carets and the frame of a TAP record.
    String.raw`^[\s|^~=_.-]*$|^\s*(?:duration_ms|failureType): `,
    // Tallies of nothing, and timings.
    String.raw`^[#ℹ] (?:\w+ 0$|duration_ms)|^(?:Snapshots|Time): `,
    // Stack frames in other people's code.
    String.raw`^\s.*(?:node_modules/|\(node:|/rustc/)|^\s+at node:|^\s+\d+: (?:core|std|__rustc|<fn)`,
    // A package manager's account of the script that it ran.
    String.raw`^npm (?:ERR!|error) (?:A complete log|path|workspace|location|command)`,
  ].join('|'),
);

/** Where a test runner or compiler starts to say what went wrong. */
const CAUSE =
  /^\s*(?:●|✖|not ok |E {3}|--- FAIL|panic:)| panicked at |\b\w{0,40}(?:Error|Exception)\b|\berror\b(?: TS\d+|\[E\d+\])?:/;

/** The end of the output. Where that is only a tally, the first lines that name a cause go before it. */
export function excerptOf(output: string): string {
  const all = output.split('\n').map(shortened);
  const telling = all.filter((line) => !NOISE.test(line));
  const lines = telling.length > 0 ? telling : all.filter(Boolean);
  const end = lastLines(lines, LINES, LENGTH);
  if (end.length === lines.length) return end.join('\n');

  const cause = lines.findIndex((line) => CAUSE.test(line));
  if (cause < 0 || cause >= lines.length - end.length) return ['…', ...end].join('\n');
  const start = lastLines(lines.slice(cause, cause + LINES / 2).toReversed(), LINES, LENGTH / 2).toReversed();
  return [...start, '…', ...lastLines(end, LINES / 2, LENGTH / 2)].join('\n');
}

function shortened(line: string): string {
  const half = LINE_LENGTH / 2;
  return (line.length > LINE_LENGTH ? `${line.slice(0, half)}…${line.slice(-half)}`.toWellFormed() : line).trimEnd();
}

function lastLines(lines: string[], count: number, length: number): string[] {
  const kept = lines.slice(-count);
  while (kept.join('\n').length > length) kept.shift();
  return kept;
}
