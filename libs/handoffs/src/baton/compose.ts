import { LIMITS, type GitState } from '#libs/contract';
import { normalizeFolder } from '#libs/workspaces';
import { essenceOf, isCheck, isLookup } from './commands.js';
import { code, codeBlock, count, labelled, oneLine, someOf } from './markdown.js';
import { closingQuestions, isFiller } from './prose.js';
import type { Failure, WorkNotes } from './work-notes.js';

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
    context.received && `This continues the handoff ${context.received.id}.`,
    ...conversation(notes, goal),
    finishedTodos(notes),
    ...failures.map(describeFailure),
    describePassed(notes),
    notes.git && describeGit(notes.git),
  ];
  return {
    goal,
    summary: paragraphs.filter(Boolean).join('\n\n'),
    nextSteps: nextSteps(notes, failures).slice(0, LIMITS.handoffItems),
    openQuestions: openQuestions(notes),
    filesTouched: [...new Set(notes.files.map((path) => relativeTo(context.root, path)))],
  };
}

/** A session that was only told to "continue", and did, is still working towards the goal that it was handed. */
function goalOf(notes: WorkNotes, { received }: BatonContext): string {
  return notes.goal ?? (notes.worked ? received?.goal : undefined) ?? notes.lastRequest ?? 'Not stated in words.';
}

function conversation(notes: WorkNotes, goal: string): (string | false)[] {
  const { lastRequest, reply, report, turn } = notes;
  const lastIsFiller = isFiller(lastRequest ?? '');
  const between = lastIsFiller ? notes.requests : notes.requests.slice(0, -1);
  const answering = notes.answered ? ` (in answer to: ${notes.answered})` : '';
  // After "thanks" and "you're welcome", the account of the work is one turn back.
  const needsReport = report !== null && !(reply && notes.turnUsedTools) && (reply ?? '').length < report.length;
  return [
    between.length > 0 && ['**Then asked:**', ...between.map((request) => `- ${request}`)].join('\n'),
    needsReport && labelled('Reported before the last request', report),
    lastRequest !== null && lastRequest !== goal && labelled('Last request', lastRequest + answering),
    reply !== null && labelled(turn === 'replied' ? 'Last reply' : 'Last said, while still working', reply),
    turn !== 'replied' && describeUnfinished(notes),
  ];
}

function describeUnfinished({ turn, openCalls }: WorkNotes): string {
  const cause = turn === 'interrupted' ? 'the person interrupted the last turn' : 'the last turn had not ended';
  const action = openCalls.at(-1)?.action;
  const running = action?.kind === 'run' ? ` ${code(action.command)} was started, and its outcome is unknown.` : '';
  return labelled('Unfinished', `${cause}.${running}`);
}

function finishedTodos({ todos }: WorkNotes): string | false {
  const done = todos.filter(({ status }) => status === 'done').map(({ text }) => `- ${text}`);
  const label = `**Done (${done.length} of ${count(todos.length, 'to-do')}):**`;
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
  return labelled(label, code(command) + exit + since) + (output && `\n${codeBlock(output)}`);
}

function describePassed({ passed }: WorkNotes): string | null {
  if (!passed) return null;
  const history = passed.failedBefore ? ', after failing earlier' : '';
  const since = passed.editedSince ? ' Files were edited after this, and it was not run again.' : '';
  return labelled('Passed', `${code(essenceOf(passed.command))}${history}.${since}`);
}

const CHANGES = new Map(Object.entries({ '?': ' (new)', A: ' (new)', D: ' (deleted)', U: ' (conflict)' }));

function describeGit(git: GitState): string {
  const branch = git.branch ? `branch ${code(git.branch)}` : 'detached HEAD';
  const subject = git.subject ? ` (${git.subject})` : '';
  const head = git.commit ? `${branch} at ${code(git.commit.slice(0, 10))}${subject}.` : `${branch}.`;
  const { uncommitted_count: changed = 0, unpushed_count: unpushed = 0 } = git;
  if (changed === 0 && unpushed === 0) return labelled('Git', `${head} Nothing is uncommitted or unpushed.`);

  const files = git.uncommitted.map((entry) => {
    const [, status = '', path = entry] = /^([ MTADRCU?]{1,2}) (.+)$/s.exec(entry) ?? [];
    return code(path) + (CHANGES.get(status.trim().charAt(0)) ?? '');
  });
  const target = git.upstream ? ` to ${code(git.upstream)}` : '';
  const commits = someOf(git.unpushed.map(oneLine), 5, unpushed);
  return [
    labelled('Git', `${head} Another checkout will not have:`),
    changed > 0 && `- ${count(changed, 'uncommitted file')}: ${someOf(files, 12, changed)}`,
    unpushed > 0 && `- ${count(unpushed, 'commit')} not pushed${target}: ${commits}`,
  ]
    .filter(Boolean)
    .join('\n');
}

function nextSteps(notes: WorkNotes, failures: Failure[]): string[] {
  const todos = (status: string): string[] =>
    notes.todos.filter((todo) => todo.status === status).map(({ text }) => text);
  const broken = failures.filter(({ command }) => isCheck(command) && !isLookup(command));
  const steps = [
    ...todos('in_progress').map((text) => `${text} (started)`),
    ...broken.map(({ command, editedSince }) =>
      editedSince
        ? `Run ${code(essenceOf(command))} again, to see whether the last edits fixed it.`
        : `Get ${code(essenceOf(command))} to pass.`,
    ),
    ...todos('pending'),
  ];
  if (notes.turn === 'interrupted') return ['Ask how to go on: the last turn was stopped on purpose.', ...steps];
  return steps.length === 0 && notes.turn === 'working' ? ['Finish the last request.'] : steps;
}

function openQuestions({ turn, reply, openCalls }: WorkNotes): string[] {
  const asked = openCalls.flatMap(({ action }) => (action.kind === 'ask' ? action.questions : []));
  const closing = turn === 'replied' ? closingQuestions(reply ?? '') : [];
  return [...asked, ...closing].filter(({ length }) => length <= LIMITS.handoffItem).slice(0, LIMITS.handoffItems);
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
