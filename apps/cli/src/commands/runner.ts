import { join } from 'node:path';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { ApiClient, ApiError, carryoverHome } from '#libs/client';
import { DELETION_MODES, type SyncOptions } from '#libs/sync-engine';
import { environmentIdOf } from '../environments.js';
import { leaf } from '../help.js';
import { interruptible } from '../interrupt.js';
import { collect, folderName, named } from '../options.js';
import { outliveOutput, print, warn, type JsonOption } from '../output.js';
import { DEFAULTS, startRunner, type Notice } from '../runner/index.js';
import { addWorkspaceOption } from '../workspaces.js';

const DAY_SECONDS = 86_400;

interface Options extends JsonOption, Pick<SyncOptions, 'deletions'> {
  environment: string;
  runnerId?: string;
  root?: string;
  allow?: string[];
  allowMount?: string[];
  maxSessions: number;
  idle: number;
  syncInterval: number;
}

function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (!/^-?\d+$/.test(text) || Number(text) < least || Number(text) > most)
      throw new InvalidArgumentError(`Give a whole number, ${least > -Infinity ? `${least} to` : 'at most'} ${most}.`);
    return Number(text);
  };
}

const folders = (text: string, earlier?: string[]): string[] => collect(folderName(text), earlier);

function show({ json }: JsonOption, notice: Notice): void {
  if (json) print(JSON.stringify({ time: new Date(), ...notice }));
  else (notice.level === 'warn' ? warn : print)(notice.text);
}

/** An environment's key can neither look a name up nor say whose it is. */
function explainRefusal(error: unknown): never {
  if (!(error instanceof ApiError && [403, 404].includes(error.status))) throw error;
  const hint = "With an environment's key, give --environment that environment's id.";
  throw new ApiError(error.status, error.code, `${error.message} ${hint}`);
}

async function run(options: Options): Promise<void> {
  const api = ApiClient.signedIn();
  const { environment, root = join(carryoverHome(), 'work') } = options;
  const environmentId = await environmentIdOf(api, environment).catch(explainRefusal);
  outliveOutput();
  await interruptible('Edits to memory may be unsent.', (signal) => {
    const runner = startRunner({
      api,
      environmentId,
      runnerId: options.runnerId,
      root,
      allowed: options.allow,
      mountRoots: options.allowMount,
      maxSessions: options.maxSessions,
      idleMs: options.idle * 1000,
      syncIntervalMs: options.syncInterval * 1000,
      deletions: options.deletions,
      report: (notice) => show(options, notice),
    });
    const text = `Waiting for work in the environment ${environment} at ${api.signIn.url}. The root is ${root}.`;
    show(options, { level: 'info', text });
    signal.addEventListener('abort', () => void runner.stop('now'));
    return runner.done.catch(explainRefusal);
  });
}

export function registerRunner(program: Command): void {
  const runner = leaf(
    program,
    'runner',
    "Run the shell and file tools of hosted sessions on this machine. The shell has all of this user's rights.",
    'carryover runner --allow ~/code',
    'CARRYOVER_API_KEY=$(cat key.txt) carryover runner --environment ENVIRONMENT_ID --root /srv/work',
  );
  addWorkspaceOption(runner)
    .summary("Run hosted sessions' tools on this machine.")
    .option(
      '--environment <name>',
      "whose work to take, by name or id; an environment's key needs its id",
      named,
      'default',
    )
    .option('--runner-id <name>', 'take only the work of sessions that name this runner', named)
    .option('--root <dir>', 'where fresh working directories go (default: ~/.carryover/work)', folderName)
    .option('--allow <dir>', 'let sessions work in this folder too (repeatable)', folders)
    .option('--allow-mount <dir>', "let a store's mount_path lie in this folder (repeatable)", folders)
    .option('--max-sessions <count>', 'how many to serve at once', wholeNumber(1, 1000), DEFAULTS.maxSessions)
    .option(
      '--idle <seconds>',
      'how long to keep a session after its turn',
      wholeNumber(0, DAY_SECONDS),
      DEFAULTS.idleMs / 1000,
    )
    .option(
      '--sync-interval <seconds>',
      'the least time between syncs after tool calls; a negative one switches memory off',
      wholeNumber(-Infinity, DAY_SECONDS),
      DEFAULTS.syncIntervalMs / 1000,
    )
    .addOption(
      new Option('--deletions <mode>', "delete a deleted file's memory, only report it, or neither")
        .choices(DELETION_MODES)
        .default('on'),
    )
    .action(run);
}
