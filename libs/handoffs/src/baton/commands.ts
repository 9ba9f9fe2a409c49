// Reading a shell command and its output as a colleague would: did it fail, and does that matter?

import { excerptOf } from './excerpt.js';
import { oneLine } from './markdown.js';

/** Commands that look something up. Their failing says nothing about the state of the work. */
const LOOKUP =
  /^(?:grep|egrep|rg|ag|find|ls|cat|head|tail|stat|which|type|command -v|test|\[|diff|cmp|pgrep|git (?:grep|diff|log|show))(?:\s|$)/;

/** Commands that judge the work. */
const CHECK =
  /(?:^|[\s/:]|--(?=test(?:\s|$))|run[_-])(?:tests?|spec|check|lint|typecheck|build|verify|vet|clippy|jest|vitest|mocha|pytest|unittest|ctest|tox|rspec|phpunit|tsc|eslint|mypy|ruff|make)(?:[\s:]|\.sh\b|$)|\brun (?:test|lint|check|build)-/;
const NEVER_A_CHECK =
  /^(?:git|gh|mkdir|rm|mv|cp|cd|echo|sed|touch|chmod|curl|wget)\s|\b(?:npm|pnpm|yarn|bun|pip3?|uv|poetry|cargo|gem|brew|apt|apt-get) (?:install|i|add|uninstall|remove)\s| --(?:version|help)$/;

const REPORTED_FAILURE =
  /\b[1-9]\d{0,5} (?:failed|failing|errors?)\b|^(?:FAIL|FAILED|not ok|--- FAIL:|npm (?:ERR!|error))\s|^(?:#|ℹ) fail [1-9]|\berror(?: TS\d+|\[E\d+\]):/m;

const REPORTED_SUCCESS = /\b\d{1,6} (?:passed|passing)\b|^(?:#|ℹ) fail 0$|^OK\b|^All checks passed/m;

const BACKGROUND = /^Command (?:running in|was moved to the) background/;

/** A harness reports these as errors, but the command never ran. */
const REFUSED =
  /^(?:<tool_use_error>|The user doesn't want to|Permission to use|This command requires approval|\[Request interrupted)|requested permissions? to/;

/** A line that is fed a here-document, with that document. */
const HERE_DOCUMENT = /^.*(?<!<)<<-? ?["']?([A-Za-z_]\w*)["']?.*\n[^]*?(?:^\s*\1$|(?![^]))/gm;
const CONTINUED_LINE = /\\\n|(?<=&&|[|;{(]|\b(?:do|then|else))[ \t]*\n/g;

/** Its lines as one, less comments, here-documents and the pipes by which an agent shortens its output. */
function flatten(command: string): string {
  return command
    .replace(HERE_DOCUMENT, '')
    .replace(CONTINUED_LINE, ' ')
    .split('\n')
    .map((line) =>
      oneLine(line)
        .replace(/ ?\| ?(?:tail|head|grep|tee|cat)\b.*$/, '')
        .replace(/ 2>&1$/, ''),
    )
    .filter((line) => line !== '' && !line.startsWith('#'))
    .join('; ');
}

/** The command on one line, without its plumbing. */
export function withoutPipes(command: string): string {
  return flatten(command) || oneLine(command);
}

const CHANGE_FOLDER = /^cd ("[^"]*"|\S+) ?(?:&&|;) ?/;
/** What changes how a command is run, but not what it judges. */
const WRAPPERS = /^(?:(?:timeout \d+[smh]?|time|npx|(?:CI|NO_COLOR|FORCE_COLOR)=\w+) )+/;

function essenceOf(command: string): string {
  return withoutPipes(command)
    .replace(CHANGE_FOLDER, '')
    .replace(WRAPPERS, '')
    .replace(/\b(npm|pnpm|yarn) run test(?= |$)/g, '$1 test');
}

/** A shell stays in its folder, so a command that names none may well have run where the other did. */
function inSameFolder(one: string, other: string): boolean {
  const [a, b] = [one, other].map((command) =>
    CHANGE_FOLDER.exec(withoutPipes(command))?.[1]?.replace(/^"?(?:\.\/)?|\/?"?$/g, ''),
  );
  return !a || !b || `/${a}`.endsWith(`/${b}`) || `/${b}`.endsWith(`/${a}`);
}

export function isSameRun(one: string, other: string): boolean {
  return essenceOf(one) === essenceOf(other) && inSameFolder(one, other);
}

/** As `npm test` includes `npm test -- cart`, and `a && b` includes `b`. Not so `make`, whose arguments are other work. */
export function includesRun(whole: string, part: string): boolean {
  const [suite, narrowed] = [essenceOf(whole), essenceOf(part)];
  const narrows = /(?:test|spec|jest|mocha)$/.test(suite) && narrowed.startsWith(`${suite} `) && !/&&|;/.test(narrowed);
  const isStep = !/[;|]|\bcd /.test(suite) && suite.split(' && ').includes(narrowed);
  return isSameRun(whole, part) || ((narrows || isStep) && inSameFolder(whole, part));
}

function isLookup(command: string): boolean {
  return LOOKUP.test(essenceOf(command));
}

/** Quoted text is data, such as a commit message, unless a shell is told to run it. */
const SHELL_SCRIPT = /\b(?:ba|z)?sh -l?c |^ssh /;

export function isCheck(command: string): boolean {
  const steps = flatten(command)
    .replace(/"[^"]*"|'[^']*'/g, (quoted) => (SHELL_SCRIPT.test(command) ? ` ${quoted.slice(1, -1)}` : '""'))
    .split(/&&|;/);
  return steps
    .map((step) => step.trim())
    .some((step) => CHECK.test(step) && !LOOKUP.test(step) && !NEVER_A_CHECK.test(step));
}

export type Outcome =
  { verdict: 'passed' | 'unknown' } | { verdict: 'failed'; exitCode: number | null; output: string };

export function outcomeOf(command: string, result: string, isError: boolean): Outcome {
  const [exitLine = '', exitCode] = /^(?:Error: )?Exit code:? (\d{1,10})\n?/i.exec(result) ?? [];
  const output = result.slice(exitLine.length);
  const failed = (): Outcome => ({
    verdict: 'failed',
    exitCode: exitCode ? Number(exitCode) : null,
    output: excerptOf(output),
  });

  if (isError) {
    const foundNothing = (isLookup(command) || /\| ?(?:e?grep|rg) [^&;]*$/.test(command)) && output.trim() === '';
    return foundNothing || (!exitCode && REFUSED.test(result)) ? { verdict: 'unknown' } : failed();
  }
  if (BACKGROUND.test(result)) return { verdict: 'unknown' };
  // After `npm test | tail` or `npm test || true`, the exit code is the last command's. Only the output can tell.
  const hidden =
    isCheck(command) &&
    !isCheck(
      command
        .trim()
        .replace(CONTINUED_LINE, ' ')
        .split(/[|;\n]/)
        .at(-1) ?? '',
    );
  if (hidden && REPORTED_FAILURE.test(output)) return failed();
  return { verdict: hidden && !REPORTED_SUCCESS.test(output) ? 'unknown' : 'passed' };
}
