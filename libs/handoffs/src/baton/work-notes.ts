import { actionOf, LIMITS, textOf, type Action, type GitState, type NewEvent, type Todo } from '#libs/contract';
import { clipText } from '#libs/redaction';
import { includesRun, isCheck, isSameRun, outcomeOf } from './commands.js';
import { oneLine } from './markdown.js';
import { closingQuestions, isCourtesy, isFiller } from './prose.js';

export interface Failure {
  command: string;
  exitCode: number | null;
  output: string;
  editedSince: boolean;
}

/** A call that has no result yet. `names` are all that a result may call it by. */
interface OpenCall {
  names: string[];
  action: Action;
  firstEdit: boolean;
  /** No result will come. It is worth a mention only until the work goes on. */
  isLost?: true;
}

/**
 * What a baton is written from: a digest of the log that is brought forward event by event, and never outgrows a
 * few dozen kilobytes. So the thousandth turn costs what the first did.
 */
export interface WorkNotes {
  /** The first request that said something. */
  goal: string | null;
  /** The latest of the later requests that said or decided something, oldest first. */
  requests: string[];
  lastRequest: string | null;
  /** The agent's question, if the last request was a short answer to one. */
  answered: string | null;
  /** The agent's last words in this turn, and whether it went on working after them. */
  reply: string | null;
  turn: 'working' | 'replied' | 'interrupted' | 'unanswered';
  turnUsedTools: boolean;
  /** The harness has said that the turn is over, and no prompt has followed. */
  betweenTurns: boolean;
  /** The most telling reply of the earlier turns. */
  report: string | null;
  /** Whether it has changed a file or run a command. */
  worked: boolean;
  openCalls: OpenCall[];
  todos: Todo[];
  files: string[];
  /** Commands that have not passed since, oldest first. */
  failures: Failure[];
  passed: { command: string; failedBefore: boolean; editedSince: boolean } | null;
  git: GitState | null;
  missedBriefingId: string | null;
}

export function emptyNotes(): WorkNotes {
  return {
    goal: null,
    requests: [],
    lastRequest: null,
    answered: null,
    reply: null,
    turn: 'working',
    turnUsedTools: false,
    betweenTurns: false,
    report: null,
    worked: false,
    openCalls: [],
    todos: [],
    files: [],
    failures: [],
    passed: null,
    git: null,
    missedBriefingId: null,
  };
}

export interface LoggedEvent {
  id: string;
  event: NewEvent;
}

const LENGTH = { request: 1200, answer: 100, reply: 2400, command: 400, line: 300 };
const KEPT = { requests: 4, openCalls: 32, failures: 8, gitItems: 20 };

const line = (text: string): string => oneLine(clipText(text, LENGTH.line));

export function advance(notes: WorkNotes, events: LoggedEvent[]): WorkNotes {
  const next = structuredClone(notes);
  for (const logged of events) apply(next, logged);
  return next;
}

function apply(notes: WorkNotes, { id, event }: LoggedEvent): void {
  // What a subagent did counts. What it was told and what it said is the main agent's business.
  const fromMainAgent = event.subagent_id === undefined;
  switch (event.type) {
    case 'user.message':
      if (fromMainAgent) noteRequest(notes, textOf(event.content).trim());
      break;
    case 'agent.message':
      if (fromMainAgent) noteReply(notes, textOf(event.content).trim());
      break;
    case 'user.interrupt':
      if (fromMainAgent) notes.turn = 'interrupted';
      break;
    case 'carryover.turn_started':
      notes.betweenTurns = false;
      break;
    case 'carryover.turn_ended':
      notes.betweenTurns = true;
      if (notes.turn === 'working') notes.turn = 'unanswered';
      break;
    case 'agent.tool_use':
    case 'agent.custom_tool_use':
    case 'agent.mcp_tool_use': {
      if (fromMainAgent) Object.assign(notes, { turn: 'working', turnUsedTools: true });
      const action = event.type === 'agent.mcp_tool_use' ? undefined : actionOf(event.name, event.input);
      const names = [id, event.key, event.external_id].filter((name) => typeof name === 'string').map(line);
      if (action && (fromMainAgent || action.kind === 'run' || action.kind === 'edit')) noteCall(notes, names, action);
      break;
    }
    case 'agent.tool_result':
    case 'user.tool_result':
      noteResult(notes, event.tool_use_id, event);
      break;
    case 'user.custom_tool_result':
      noteResult(notes, event.custom_tool_use_id, event);
      break;
    case 'carryover.git_state':
      notes.git = boundedGit(event);
      break;
    case 'carryover.briefing_missed':
      notes.missedBriefingId = event.briefing_id;
      break;
    default:
  }
}

/** "Only the total" means nothing without the question before it. */
export function withQuestion(request: string, question: string | null): string {
  return question ? `${request} (in answer to: ${question})` : request;
}

function noteRequest(notes: WorkNotes, text: string): void {
  if (text === '') return;
  const request = clipText(text, LENGTH.request);
  const mayAnswer = notes.goal !== null && request.length <= LENGTH.answer && !isCourtesy(request);
  const question = mayAnswer ? closingQuestions(notes.reply ?? '').at(-1) : undefined;
  notes.answered = question ? line(question) : null;
  if (notes.goal === null) notes.goal = isFiller(request) ? null : request;
  else if (question || !isFiller(request)) {
    notes.requests = [...notes.requests, withQuestion(line(request), notes.answered)].slice(-KEPT.requests);
  }
  if (isReport(notes)) notes.report = notes.reply;
  Object.assign(notes, {
    lastRequest: request,
    reply: null,
    turn: 'working',
    turnUsedTools: false,
    betweenTurns: false,
  });
  notes.openCalls = notes.openCalls.filter(({ action, isLost }) => action.kind !== 'ask' && !isLost);
}

/** Whether the turn that is ending gave an account of work done or, failing that, the fullest answer so far. */
function isReport({ reply, report, turnUsedTools, lastRequest }: WorkNotes): boolean {
  if (reply === null) return false;
  return turnUsedTools || (!isFiller(lastRequest ?? '') && reply.length > (report ?? '').length);
}

function noteReply(notes: WorkNotes, text: string): void {
  if (text !== '') Object.assign(notes, { reply: clipText(text, LENGTH.reply), turn: 'replied' });
}

function noteCall(notes: WorkNotes, names: string[], action: Action): void {
  notes.openCalls = notes.openCalls.filter(({ isLost }) => !isLost);
  const open = (kept: Action, firstEdit = false): void => {
    notes.openCalls = [...notes.openCalls, { names, action: kept, firstEdit }].slice(-KEPT.openCalls);
  };
  switch (action.kind) {
    case 'run':
      notes.worked = true;
      open({ kind: 'run', command: clipText(action.command, LENGTH.command) });
      break;
    case 'edit': {
      const path = line(action.path);
      notes.worked = true;
      open({ kind: 'edit', path }, !notes.files.includes(path));
      noteFile(notes, path);
      break;
    }
    case 'ask':
      open({ kind: 'ask', questions: action.questions.slice(0, 4).map(line) });
      break;
    case 'set_todos':
      notes.todos = boundedTodos(action.todos.map((todo) => ({ ...todo, text: line(todo.text) })));
      break;
    case 'add_todo':
      notes.todos = boundedTodos([...notes.todos, { text: line(action.text), status: 'pending' }]);
      open({ kind: 'add_todo', text: line(action.text) });
      break;
    case 'change_todo':
      notes.todos = notes.todos.flatMap((todo) => {
        if (todo.id !== action.id) return [todo];
        const status = action.status ?? todo.status;
        return status === 'dropped' ? [] : [{ ...todo, text: line(action.text ?? todo.text), status }];
      });
  }
}

type Result = Extract<NewEvent, { type: 'agent.tool_result' | 'user.tool_result' | 'user.custom_tool_result' }>;

/** A call that the server has closed has not failed. */
function noteResult(notes: WorkNotes, name: string | undefined, result: Result): void {
  const [text, isError] = [textOf(result.content), result.is_error ?? false];
  const call = notes.openCalls.findLast(({ names }) => name === undefined || names.includes(name));
  if (call && result.outcome === 'unknown') call.isLost = true;
  if (!call || call.isLost) return;
  notes.openCalls = notes.openCalls.filter((other) => other !== call);
  const { action } = call;

  if (action.kind === 'run') {
    if (result.outcome !== 'not_run') noteRun(notes, action.command, text, isError);
  } else if (action.kind === 'edit' && !isError) {
    noteEdited(notes, action.path);
  } else if (action.kind === 'edit' && call.firstEdit) {
    notes.files = notes.files.filter((path) => path !== action.path);
  } else if (action.kind === 'add_todo') {
    // The harness numbers a task, and says so only in the result.
    const added = notes.todos.find((todo) => todo.id === undefined && todo.text === action.text);
    if (isError) notes.todos = notes.todos.filter((todo) => todo !== added);
    else if (added) added.id = /#(\w{1,40})/.exec(text)?.[1];
  }
}

function noteFile(notes: WorkNotes, path: string): void {
  notes.files = [...new Set([...notes.files, path])].slice(-LIMITS.handoffFiles);
}

/** The file stays listed, whatever becomes of other edits to it that were asked for at the same time. */
function noteEdited(notes: WorkNotes, path: string): void {
  noteFile(notes, path);
  for (const call of notes.openCalls)
    if (call.action.kind === 'edit' && call.action.path === path) call.firstEdit = false;
  for (const run of [...notes.failures, notes.passed]) if (run) run.editedSince = true;
}

function noteRun(notes: WorkNotes, command: string, text: string, isError: boolean): void {
  const outcome = outcomeOf(command, text, isError);
  if (outcome.verdict === 'failed') {
    const failure = { command, exitCode: outcome.exitCode, output: outcome.output, editedSince: false };
    const others = notes.failures.filter((other) => !isSameRun(command, other.command));
    notes.failures = [...others, failure].slice(-KEPT.failures);
    if (notes.passed && includesRun(notes.passed.command, command)) notes.passed = null;
  } else if (outcome.verdict === 'passed') {
    const others = notes.failures.filter((other) => !includesRun(command, other.command));
    const failedBefore = others.length < notes.failures.length;
    notes.failures = others;
    if (failedBefore || isCheck(command)) notes.passed = { command, failedBefore, editedSince: false };
  }
}

/** Finished ones make way for those still open. */
function boundedTodos(todos: Todo[]): Todo[] {
  const kept = todos.length > LIMITS.handoffItems ? todos.filter(({ status }) => status !== 'done') : todos;
  return kept.slice(0, LIMITS.handoffItems);
}

function boundedGit(git: GitState): GitState {
  const text = (value: string | null | undefined) => value && line(value);
  const list = (items: string[]): string[] => items.slice(0, KEPT.gitItems).map((item) => clipText(item, LENGTH.line));
  return {
    branch: text(git.branch),
    commit: text(git.commit),
    subject: text(git.subject),
    upstream: text(git.upstream),
    uncommitted: list(git.uncommitted),
    uncommitted_count: git.uncommitted_count ?? git.uncommitted.length,
    unpushed: list(git.unpushed),
    unpushed_count: git.unpushed_count ?? git.unpushed.length,
  };
}
