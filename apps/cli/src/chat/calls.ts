// Tool calls and their results, as lines for the screen.
import { gistOf, LOOP_TOOLS, plural, RUNNER_TOOLS, textOf, type Call, type Result } from '#libs/contract';
import { cleanText } from '#libs/redaction';
import type { Style } from './terminal/screen.js';

export type Line = [text: string, style: Style];

const RESULT_LINES = 4;
const LONGEST_ERROR_LINE = 500;
const PLAN_MARKS = { pending: '[ ]', in_progress: '[>]', completed: '[x]' };

const linesOf = (text: string): string[] => text.replace(/\r?\n$/, '').split(/\r?\n/);
const cut = (line: string, width: number): string =>
  line.length > width ? `${line.slice(0, width - 1).toWellFormed()}…` : line;
const marked = (mark: string, text: string, style: Style): Line[] => linesOf(text).map((line) => [mark + line, style]);

export function nameCall({ name, input }: Call, width: number): string {
  const gist = name === 'update_plan' || Object.keys(input).length === 0 ? '' : gistOf(input);
  return cut(`${name} ${gist}`.replace(/\s+/g, ' ').trim(), width);
}

export function describeResult(result: Result, call: Call | undefined, width: number): Line[] {
  const plan = call?.name === 'update_plan' && !result.is_error && LOOP_TOOLS.update_plan.input.safeParse(call.input);
  if (plan && plan.success) return plan.data.plan.map(({ step, status }) => [`  ${PLAN_MARKS[status]} ${step}`, 'dim']);

  // Colours are common in a command's output, and would be noise if they were shown escaped.
  const text = cleanText(textOf(result.content ?? [])).trimEnd();
  const lines = linesOf(text || '(no output)');
  if (call?.name === 'read' && !result.is_error) return [[`  ${plural(lines.length, 'line')}`, 'dim']];
  const shown = lines.length > RESULT_LINES + 1 ? lines.slice(0, RESULT_LINES) : lines;
  // An error is there to be read, so it may wrap.
  const [style, longest]: [Style, number] = result.is_error ? ['red', LONGEST_ERROR_LINE] : ['dim', width];
  const rest: Line[] = shown === lines ? [] : [[`  … ${lines.length - shown.length} more lines`, 'dim']];
  return [...shown.map((line): Line => [`  ${cut(line, longest)}`, style]), ...rest];
}

/** All that a call would do, with nothing cut. Each line is marked, so that none can pass for a line of ours. */
export function describeWhole({ name, input }: Call): Line[] {
  const bash = name === 'bash' && RUNNER_TOOLS.bash.input.safeParse(input).data;
  if (bash && bash.command && !bash.restart) return marked('  $ ', bash.command, 'bold');

  const write = name === 'write' && RUNNER_TOOLS.write.input.safeParse(input).data;
  if (write) return [...marked('  Write all of ', write.file_path, 'bold'), ...marked('  + ', write.content, 'green')];

  const edit = name === 'edit' && RUNNER_TOOLS.edit.input.safeParse(input).data;
  if (!edit) return marked('  ', JSON.stringify(input, null, 2), 'plain');
  return [
    ...marked(edit.replace_all ? '  Replace everywhere in ' : '  Replace once in ', edit.file_path, 'bold'),
    ...marked('  - ', edit.old_string, 'red'),
    ...marked('  + ', edit.new_string, 'green'),
  ];
}
