// Reading a shell command and its output as a colleague would: did it fail, and does that matter?

const OUTPUT_LINES = 20;
const OUTPUT_LENGTH = 1400;

/** Commands that look something up. Their failing says nothing about the state of the work. */
const LOOKUP =
  /^(?:grep|egrep|rg|ag|find|ls|cat|head|tail|stat|which|type|command -v|test|\[|diff|cmp|pgrep|git (?:grep|diff|log|show))(?:\s|$)/;

/** Commands that judge the work. */
const CHECK =
  /(?:^|[\s/:])(?:tests?|spec|check|lint|typecheck|build|verify|vet|clippy|jest|vitest|mocha|pytest|tox|rspec|phpunit|tsc|eslint|mypy|ruff|make)(?:[\s:]|$)/;
const NEVER_A_CHECK = /^(?:git|gh|mkdir|rm|mv|cp|cd|echo|sed|touch|chmod)\s/;

const REPORTED_FAILURE =
  /\b[1-9]\d{0,5} (?:failed|failing|errors?)\b|^(?:FAIL|FAILED|not ok|--- FAIL:|npm (?:ERR!|error))\s|^(?:#|ℹ) fail [1-9]|\berror(?: TS\d+|\[E\d+\]):/m;

/** A harness reports these as errors, but the command never ran. */
const REFUSED =
  /^(?:<tool_use_error>|The user doesn't want to|Permission to use|This command requires approval|\[Request interrupted)|requested permissions? to/;

/** Where a test runner or compiler says what went wrong. */
const CAUSE =
  /^\s*(?:●|✖|not ok |E {3}|--- FAIL|FAIL(?:ED)?\b|panic:)|\b\w*(?:Error|Exception)\b:?|\berror\b(?: TS\d+|\[E\d+\])?:/;
/** Frames in other people's code, and a package manager's account of the script that it ran. */
const NOISE =
  /^\s+at .*(?:node_modules|node:|<anonymous>)|^npm (?:ERR!|error) (?:A complete log|path|workspace|location|command)/;

/** The command without the wrapping that differs between two runs of the same thing. */
export function essenceOf(command: string): string {
  return command
    .replace(/\s+/g, ' ')
    .replace(/^cd (?:"[^"]*"|\S+) ?(?:&&|;) ?/, '')
    .replace(/ ?\| ?(?:tail|head|grep|tee|cat)\b.*$/, '')
    .replace(/ 2>&1$/, '')
    .trim();
}

export function isLookup(command: string): boolean {
  return LOOKUP.test(essenceOf(command));
}

export function isCheck(command: string): boolean {
  const steps = essenceOf(command).split(/&&|;/);
  return steps
    .map((step) => step.trim())
    .some((step) => CHECK.test(step) && !LOOKUP.test(step) && !NEVER_A_CHECK.test(step));
}

export type Outcome = { ran: false } | { ran: true; failed: boolean; exitCode: number | null; output: string };

export function outcomeOf(command: string, result: string, isError: boolean): Outcome {
  const [exitLine = '', exitCode] = /^(?:Error: )?Exit code:? (\d{1,10})\n?/i.exec(result) ?? [];
  if (isError && !exitCode && REFUSED.test(result)) return { ran: false };
  const output = result.slice(exitLine.length);
  const foundNothing = isLookup(command) && output.trim() === '';
  // A pipe, as in `npm test | tail`, exits with the status of its last command.
  const hidden = command.includes('|') && isCheck(command) && REPORTED_FAILURE.test(output);
  const failed = (isError && !foundNothing) || hidden;
  return { ran: true, failed, exitCode: exitCode ? Number(exitCode) : null, output: failed ? excerptOf(output) : '' };
}

/** The end of the output. Where that is only a tally, the first lines that name a cause go before it. */
function excerptOf(output: string): string {
  const lines = output
    .split('\n')
    .map((line) => (line.length > 300 ? `${line.slice(0, 150)}…${line.slice(-150)}`.toWellFormed() : line).trimEnd())
    .filter((line) => line !== '' && !NOISE.test(line));
  const end = lastLines(lines, OUTPUT_LINES, OUTPUT_LENGTH);
  if (end.length === lines.length) return end.join('\n');

  const cause = lines.findIndex((line) => CAUSE.test(line));
  if (cause < 0 || cause >= lines.length - end.length) return ['…', ...end].join('\n');
  const start = lastLines(
    lines.slice(cause, cause + OUTPUT_LINES / 2).reverse(),
    Infinity,
    OUTPUT_LENGTH / 2,
  ).reverse();
  return [...start, '…', ...lastLines(end, OUTPUT_LINES / 2, OUTPUT_LENGTH / 2)].join('\n');
}

function lastLines(lines: string[], count: number, length: number): string[] {
  const kept = lines.slice(-count);
  while (kept.join('\n').length > length) kept.shift();
  return kept;
}
