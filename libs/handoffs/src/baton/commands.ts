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

/** What two runs of the same thing have in common. */
export function essenceOf(command: string): string {
  return withoutPipes(command).replace(/^cd (?:"[^"]*"|\S+) ?(?:&&|;) ?/, '');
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
