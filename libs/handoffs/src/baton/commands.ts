// Reading a shell command and its output as a colleague would: did it fail, and does that matter?

import { excerptOf } from './excerpt.js';

/** Commands that look something up. Their failing says nothing about the state of the work. */
const LOOKUP =
  /^(?:grep|egrep|rg|ag|find|ls|cat|head|tail|stat|which|type|command -v|test|\[|diff|cmp|pgrep|git (?:grep|diff|log|show))(?:\s|$)/;

/** Commands that judge the work. */
const CHECK =
  /(?:^|[\s/:])(?:tests?|spec|check|lint|typecheck|build|verify|vet|clippy|jest|vitest|mocha|pytest|unittest|ctest|tox|rspec|phpunit|tsc|eslint|mypy|ruff|make)(?:[\s:]|$)/;
const NEVER_A_CHECK = /^(?:git|gh|mkdir|rm|mv|cp|cd|echo|sed|touch|chmod)\s/;

const REPORTED_FAILURE =
  /\b[1-9]\d{0,5} (?:failed|failing|errors?)\b|^(?:FAIL|FAILED|not ok|--- FAIL:|npm (?:ERR!|error))\s|^(?:#|ℹ) fail [1-9]|\berror(?: TS\d+|\[E\d+\]):/m;

const REPORTED_SUCCESS = /\b\d{1,6} (?:passed|passing)\b|^(?:#|ℹ) fail 0$|^OK\b|^All checks passed/m;

const BACKGROUND = /^Command (?:running in|was moved to the) background/;

/** A harness reports these as errors, but the command never ran. */
const REFUSED =
  /^(?:<tool_use_error>|The user doesn't want to|Permission to use|This command requires approval|\[Request interrupted)|requested permissions? to/;

/** The command without the plumbing by which an agent shortens its output. */
export function withoutPipes(command: string): string {
  return command
    .replace(/\s+/g, ' ')
    .replace(/ ?\| ?(?:tail|head|grep|tee|cat)\b.*$/, '')
    .replace(/ 2>&1 ?$/, '')
    .trim();
}

const CHANGE_FOLDER = /^cd ("[^"]*"|\S+) ?(?:&&|;) ?/;

function essenceOf(command: string): string {
  return withoutPipes(command).replace(CHANGE_FOLDER, '');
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

/** As `npm test` includes `npm test -- cart.test.js`. Not so `make`, whose arguments name other work. */
export function includesRun(whole: string, part: string): boolean {
  const [suite, narrowed] = [essenceOf(whole), essenceOf(part)];
  const narrows = /(?:test|spec|jest|mocha)$/.test(suite) && narrowed.startsWith(`${suite} `) && !/&&|;/.test(narrowed);
  return isSameRun(whole, part) || (narrows && inSameFolder(whole, part));
}

function isLookup(command: string): boolean {
  return LOOKUP.test(essenceOf(command));
}

export function isCheck(command: string): boolean {
  const steps = essenceOf(command).split(/&&|;/);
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
    const foundNothing = isLookup(command) && output.trim() === '';
    return foundNothing || (!exitCode && REFUSED.test(result)) ? { verdict: 'unknown' } : failed();
  }
  if (BACKGROUND.test(result)) return { verdict: 'unknown' };
  // After `npm test | tail` or `npm test || true`, the exit code is the last command's. Only the output can tell.
  const hidden = isCheck(command) && !isCheck(command.split(/[|;]/).at(-1) ?? '');
  if (hidden && REPORTED_FAILURE.test(output)) return failed();
  return { verdict: hidden && !REPORTED_SUCCESS.test(output) ? 'unknown' : 'passed' };
}
