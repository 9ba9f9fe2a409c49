// The commands that are about the current session. Each gives the text to show, or throws.
import { ApiError } from '#libs/client';
import { ApprovalMode, route, Thinking, type Handoff, type Session } from '#libs/contract';
import { describeBriefly, describeWhole } from '../handoffs/describe.js';
import { facts, table } from '../output.js';
import { describeUsage } from '../sessions/describe.js';
import { take } from '../take.js';
import { describeChoices, listRecent } from './find.js';
import type { HeldSession } from './held-session.js';
import { isSame, listModels, modelNamed, nameOf } from './models.js';
import { describeContext } from './recap.js';

const SESSIONS_SHOWN = 15;

const USAGE = {
  '/resume QUERY': 'Go on with another session, by the start of its id or a piece of its title',
  '/sessions': 'List recent sessions',
  '/status': 'Show the model, approval mode, tokens and context',
  '/handoff [EMAIL|anyone]': 'Show what the next session will be told, or pass the work on',
  '/model [PROVIDER/ID]': 'List the models, or change to one',
  '/thinking [LEVEL]': `Show or set it: ${Thinking.options.join(', ')}`,
  '/approval [MODE]': `Show or set it: ${ApprovalMode.options.join(', ')}`,
  '/help': 'Show this',
  '/exit': 'Leave, as Ctrl-D does',
};

const KEYS = 'Ctrl-C interrupts a turn. Up recalls earlier input, and Tab completes a command. A paste is one message.';

const NAMES = Object.keys(USAGE).map((usage) => usage.replace(/ .*/, ''));
const WITH_ARGUMENTS = [
  ...ApprovalMode.options.map((mode) => `/approval ${mode}`),
  ...Thinking.options.map((level) => `/thinking ${level}`),
  '/handoff anyone',
];

/** What Tab may make of a line. */
export function complete(line: string): string[] {
  return (line.includes(' ') ? WITH_ARGUMENTS : NAMES).filter((whole) => line !== '' && whole.startsWith(line));
}

export const modelOf = ({ model }: Session): string => (model ? nameOf(model) : 'none');

/** The server objects to a field by its name in the API, which the person never typed. */
function naming(typed: string): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof ApiError && error.code === 'invalid_request')) throw error;
    throw new Error(`${error.message.replace(/^[\w.]+:/, () => `"${typed}"`)}.`);
  };
}

function help(): string {
  const [first = [], ...rest] = Object.entries(USAGE);
  return `${table(first, rest)}\n\n${KEYS}`;
}

async function sessions({ api, session }: HeldSession): Promise<string> {
  const recent = (await listRecent(api, 'mine')).slice(0, SESSIONS_SHOWN);
  if (recent.length === 0) return 'No session has a conversation yet.';
  return `${describeChoices(recent, session.id)}\n\n/resume ID goes on with one.`;
}

async function status(held: HeldSession): Promise<string> {
  const session = await held.read();
  const context = describeContext(session);
  const about = facts({
    Session: session.id,
    Title: session.title,
    'Fork of': session.forked_from?.session_id,
    Folder: held.folder,
    Model: modelOf(session),
    Thinking: session.thinking,
    Approval: session.approval_mode,
    Tokens: describeUsage(session.usage),
    Context: context.length === 0 ? 'no facts yet' : undefined,
  });
  return [about, ...(context.length > 0 ? ['Context:', ...context] : [])].join('\n');
}

async function handoff({ api, session }: HeldSession, to: string): Promise<string> {
  const left = await take(api.list<Handoff>('/v1/handoffs', { from_session_id: session.id }), SESSIONS_SHOWN);
  const baton = left.find(({ state }) => state === 'open');
  if (!to) return left[0] ? describeWhole(baton ?? left[0]) : 'There is no handoff yet. The first turn leaves one.';
  if (!baton) throw new Error('This session has no open handoff to pass on. The next turn leaves one.');
  const address = { to_user: to === 'anyone' ? null : to };
  const passed = await api.post<Handoff>(route`/v1/handoffs/${baton.id}/pass`, address).catch(naming(to));
  return `Passed on: ${describeBriefly(passed)}`;
}

async function model(held: HeldSession, typed: string): Promise<string> {
  const session = await held.read();
  const models = await listModels(held.api, session.workspace_id, session.workspace_revision_id ?? undefined);
  if (typed) return `The model is now ${modelOf(await held.change({ model: modelNamed(typed, models) }))}.`;
  return models.map((each) => `${isSame(each, session.model) ? '*' : ' '} ${nameOf(each)}`).join('\n');
}

function setting(name: string, field: 'approval_mode' | 'thinking', choices: string[]) {
  return async (held: HeldSession, typed: string): Promise<string> => {
    const choose = `Choose from: ${choices.join(', ')}.`;
    if (!typed) return `${name} is ${(await held.read())[field]}. ${choose}`;
    if (!choices.includes(typed)) throw new Error(`${name} cannot be "${typed}". ${choose}`);
    return `${name} is now ${(await held.change({ [field]: typed }))[field]}.`;
  };
}

export const COMMANDS = new Map<string, (held: HeldSession, argument: string) => Promise<string> | string>([
  ['help', help],
  ['sessions', sessions],
  ['status', status],
  ['handoff', handoff],
  ['model', model],
  ['thinking', setting('Thinking', 'thinking', Thinking.options)],
  ['approval', setting('Approval', 'approval_mode', ApprovalMode.options)],
]);
