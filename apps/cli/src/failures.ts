// A failure in the words of the command line.
import { CommanderError, type Command } from 'commander';
import { ApiError, messageOf, NotSignedInError, UnreachableError } from '#libs/client';
import { InterruptedError } from './interrupt.js';

/** For what a command looked for in a list, where the server has no 404 to give. */
export class NotFoundError extends Error {}

const hasOption = (command: Command, flag: string): boolean => command.options.some(({ long }) => long === flag);

/** What a field of the API is typed as, where more than its underscores differ. Of several, a command has one. */
const TYPED_AS = new Map(
  Object.entries({
    base_version_id: ['base'],
    client_secret: ['client-secret-file'],
    'created_at[gte]': ['since'],
    'created_at[lte]': ['until'],
    documents: ['url'],
    expected_content_sha256: ['if-match'],
    expected_plan_sha256: ['if-plan'],
    expected_version_id: ['if-latest'],
    expires_at: ['expires'],
    files_touched: ['file'],
    interval: ['interval', 'every'],
    memory_store_id: ['store'],
    name: ['name', 'new-name'],
    next_steps: ['next'],
    open_questions: ['question'],
    path: ['path', 'memory'],
    path_prefix: ['folder'],
    q: ['words'],
    remotes: ['remote'],
    roots: ['folders'],
    scopes: ['scopes', 'scope'],
    sign_in_lifetime_seconds: ['sign-in-lifetime'],
    ssh_key: ['ssh-key-secret'],
    subject_id: ['subject'],
    to_harness: ['harness'],
    to_user: ['to'],
    token: ['token', 'token-secret'],
    urls: ['urls-secret'],
    with_user: ['with'],
    workspaces: ['workspace'],
  }),
);

/** The server lists its objections as `field: cause; list.0: cause`. */
const FIELD = /(?<=^|; )([a-z][a-z\d_]*(?:\[[a-z]+\])?)(?:\.(\d+))?(?=: )/g;

function typedAs(field: string, command: Command): string | undefined {
  for (const name of TYPED_AS.get(field) ?? [field.replaceAll('_', '-')]) {
    if (hasOption(command, `--${name}`)) return `--${name}`;
    if (command.registeredArguments.some((argument) => argument.name() === name)) return `<${name}>`;
  }
  return undefined;
}

function withTypedNames(message: string, command: Command): string {
  return message.replace(FIELD, (whole, field: string, index?: string) => {
    const name = typedAs(field, command);
    if (!name) return whole;
    return index === undefined ? name : `${name} (number ${Number(index) + 1})`;
  });
}

/** Where to look for what the server did not find. It never repeats the name. */
const LISTED_BY = new Map(
  Object.entries({
    'Group rule': 'group-rule list',
    Invitation: 'invitation list',
    Member: 'member list',
    Revision: 'workspace log',
    Secret: 'secret list',
    Workspace: 'workspace list',
  }).map(([subject, list]) => [`${subject} not found.`, list]),
);

export function describeFailure(error: unknown, command: Command): string {
  if (error instanceof CommanderError)
    return error.code === 'commander.help' ? 'Name a command.' : error.message.replace(/^error: /, '');
  if (!(error instanceof ApiError)) return messageOf(error);
  if (error.code === 'secret_detected' && hasOption(command, '--allow-secrets'))
    return `${error.message} To save it as it is, add --allow-secrets.`;
  if (error.code === 'name_taken' && hasOption(command, '--take-over'))
    return error.message.replace('take_over', '--take-over');
  const kept = /kept as conflict (\w+)\.$/.exec(error.message)?.[1];
  if (kept) return `${error.message} See it with \`carryover memory compare ${kept}\`, then use \`memory resolve\`.`;
  const list = LISTED_BY.get(error.message);
  if (list) return `${error.message} See \`carryover ${list}\`.`;
  return error.code === 'invalid_request' ? withTypedNames(error.message, command) : error.message;
}

/** The API's code where it gave one. */
export function codeOfFailure(error: unknown): string {
  if (error instanceof ApiError) return error.code ?? 'failed';
  if (error instanceof NotFoundError) return 'not_found';
  if (error instanceof InterruptedError) return 'interrupted';
  if (error instanceof NotSignedInError) return 'not_signed_in';
  if (error instanceof UnreachableError) return 'unreachable';
  return error instanceof CommanderError ? 'usage' : 'failed';
}
