import { win32 } from 'node:path';
import { LIMITS, plural } from '#libs/contract';
import { clipText } from '#libs/redaction';
import { normalizeFolder } from '#libs/workspaces';
import { isCheck, withoutPipes } from './commands.js';
import { describeGit } from './git-text.js';
import { code, codeBlock, labelled, oneLine } from './markdown.js';
import { closingQuestions, isCourtesy, isFiller, remainingWork } from './prose.js';
import { withQuestion, type Failure, type WorkNotes } from './work-notes.js';

export interface BatonText {
  goal: string;
  summary: string;
  nextSteps: string[];
  openQuestions: string[];
  filesTouched: string[];
}

export interface BatonContext {
  /** The top of the checkout. Paths below it are given from there, so that they hold on another machine. */
  root: string;
  /** The handoff with which the session began. */
  received?: { id: string; goal: string };
}

/** Writes the note that a colleague would leave: what it is about, how far it got, what is broken and where it lies. */
export function composeBaton(notes: WorkNotes, context: BatonContext): BatonText {
  const goal = goalOf(notes, context);
  const failures = failuresWorthTelling(notes);
  const paragraphs = [
    labelled('Goal', goal),
    context.received && describeReceived(notes, context.received.id),
    ...conversation(notes, goal),
    finishedTodos(notes),
    ...failures.map(describeFailure),
    describePassed(notes, context.root),
    notes.git && describeGit(notes.git),
  ];
  return {
    goal,
    summary: paragraphs.filter(Boolean).join('\n\n'),
    nextSteps: withinLimits(nextSteps(notes, failures, context.root)),
    openQuestions: withinLimits(openQuestions(notes)),
    filesTouched: filesOf(notes, context.root),
  };
}

/** A session that was only told to "continue", and did, is still working towards the goal that it was handed. */
function goalOf(notes: WorkNotes, { received }: BatonContext): string {
  return notes.goal ?? (notes.worked ? received?.goal : undefined) ?? notes.lastRequest ?? 'Not stated in words.';
}

/** After only a "hi" or "where were we?", the handoff that the session used up is still the account of the work. */
function describeReceived({ goal, worked }: WorkNotes, id: string): string {
  const given = `This session was given the handoff ${id}.`;
  return goal === null && !worked ? `${given} It did no work, so read that handoff for where things stand.` : given;
}

function conversation(notes: WorkNotes, goal: string): (string | false)[] {
  const { lastRequest, reply, report, turn } = notes;
  const lastIsListed = notes.answered !== null || !isFiller(lastRequest ?? '');
  const between = lastIsListed ? notes.requests.slice(0, -1) : notes.requests;
  // After "thanks" and "you're welcome", the account of the work is one turn back.
  const needsReport = report !== null && !(reply && notes.turnUsedTools) && (reply ?? '').length < report.length;
  return [
    between.length > 0 && ['**Then asked:**', ...between.map((request) => `- ${request}`)].join('\n'),
    needsReport && labelled('Reported before the last request', report),
    lastRequest !== null && lastRequest !== goal && labelled('Last request', withQuestion(lastRequest, notes.answered)),
    reply !== null && labelled(turn === 'replied' ? 'Last reply' : 'Last said, while still working', reply),
    turn !== 'replied' && describeUnfinished(UNFINISHED[turn], notes),
  ];
}

const UNFINISHED = {
  working: 'the last turn had not ended',
  interrupted: 'the person interrupted the last turn',
  unanswered: 'the last turn ended without a reply, as it does when the model fails',
};

function describeUnfinished(cause: string, { openCalls }: WorkNotes): string {
  const action = openCalls.findLast((call) => call.action.kind === 'run')?.action;
  const running = action?.kind === 'run' ? ` ${code(action.command)} was started, and its outcome is unknown.` : '';
  return labelled('Unfinished', `${cause}.${running}`);
}

function finishedTodos({ todos }: WorkNotes): string | false {
  const done = todos.filter(({ status }) => status === 'done').map(({ text }) => `- ${text}`);
  const label = `**Done (${done.length} of ${plural(todos.length, 'to-do')}):**`;
  return done.length > 0 && [label, ...done.slice(-8)].join('\n');
}

/** The last failure. A mistyped `ls` must not hide a failing test, so the last failing check is told as well. */
function failuresWorthTelling({ failures }: WorkNotes): Failure[] {
  const last = failures.at(-1);
  const lastCheck = failures.findLast(({ command }) => isCheck(command));
  return failures.filter((failure) => failure === last || failure === lastCheck);
}

function describeFailure({ command, exitCode, output, editedSince }: Failure): string {
  const label = isCheck(command) ? 'Failing' : 'Last failed command';
  const exit = exitCode === null ? '' : ` (exit ${exitCode})`;
  const since = editedSince ? '. Files were edited after this, and it was not run again.' : '';
  if (command.includes('\n')) return `**${label}**${exit}${since}\n${codeBlock(`$ ${command}\n${output}`.trimEnd())}`;
  if (!isCheck(command) && output !== '' && !output.includes('\n'))
    return labelled(label, `${code(command)}${exit}: ${output}`);
  return labelled(label, code(command) + exit + since) + (output && `\n${codeBlock(output)}`);
}

function describePassed({ passed }: WorkNotes, root: string): string | null {
  if (!passed) return null;
  const history = passed.failedBefore ? ', after failing earlier' : '';
  const since = passed.editedSince ? ' Files were edited after this, and it was not run again.' : '';
  return labelled('Passed', `${portable(passed.command, root)}${history}.${since}`);
}

/** The reply that still stands: a "thanks" and its answer change nothing. */
function standingReply({ lastRequest, turnUsedTools, report, reply, turn }: WorkNotes): string {
  if (isCourtesy(lastRequest ?? '') && !turnUsedTools) return report ?? '';
  return (turn === 'replied' && reply) || '';
}

function nextSteps(notes: WorkNotes, failures: Failure[], root: string): string[] {
  const todos = (status: string): string[] =>
    notes.todos.filter((todo) => todo.status === status).map(({ text }) => text);
  const checks = failures
    .filter(({ command }) => isCheck(command))
    .map(({ command, editedSince }) =>
      editedSince
        ? `Run ${portable(command, root)} again, to see whether the last edits fixed it.`
        : `Get ${portable(command, root)} to pass.`,
    );
  const [started, pending] = [todos('in_progress'), todos('pending')];
  const said = started.length + pending.length === 0 ? remainingWork(standingReply(notes)) : [];
  const steps = [...started.map((text) => `${text} (started)`), ...checks, ...pending, ...said];
  if (notes.turn === 'interrupted') return ['Ask how to go on: the last turn was stopped on purpose.', ...steps];
  return steps.length === 0 && notes.turn !== 'replied' ? ['Finish the last request.'] : steps;
}

function openQuestions(notes: WorkNotes): string[] {
  const asked = notes.openCalls.flatMap(({ action }) => (action.kind === 'ask' ? action.questions : []));
  return [...asked, ...closingQuestions(standingReply(notes))];
}

function withinLimits(items: string[]): string[] {
  return items.slice(0, LIMITS.handoffItems).map((item) => oneLine(clipText(item, LIMITS.handoffItem)));
}

/** The command as it can be run from the top of any checkout. */
function portable(command: string, root: string): string {
  return code(withoutPipes(command).replace(`cd ${root} && `, '').replaceAll(` ${root}/`, ' '));
}

/** Those outside the checkout, such as scratch files, come last. */
function filesOf({ files }: WorkNotes, root: string): string[] {
  const paths = [...new Set(files.map((path) => relativeTo(root, path)))];
  return paths.toSorted((a, b) => Number(win32.isAbsolute(a)) - Number(win32.isAbsolute(b)));
}

function relativeTo(root: string, path: string): string {
  const [top, whole] = [normalizeFolder(root), normalizeFolder(path)];
  if (!whole.startsWith(top) || whole === top) return path;
  // Taken from the path as it was written, since normalising may have changed its case.
  const depth = whole.slice(top.length).split('/').length - 1;
  return path
    .split(/[\\/]+/)
    .slice(-depth)
    .join('/');
}
