import type { Command } from 'commander';
import { PutSecret, route, SecretName, type Page, type Secret } from '#libs/contract';
import { localTime } from '../format.js';
import { defaultLeaf, group, leaf } from '../help.js';
import { readSecret } from '../input.js';
import { report, reportList, table, type JsonOption } from '../output.js';
import { askHidden } from '../prompt.js';
import { getTarget } from '../workspace/target.js';
import { addWorkspaceOption } from '../workspaces.js';

/** Not an argument's parser, whose error would repeat what may be the value. */
function pathOf(name: string, command: Command): string {
  const [issue] = SecretName.safeParse(name).error?.issues ?? [];
  if (issue) command.error(`error: <name> ${issue.message}.`);
  return route`/v1/secrets/${name}`;
}

async function readValue(name: string, file = '-'): Promise<string> {
  const isAsked = file === '-' && process.stdin.isTTY;
  const value = isAsked
    ? (await askHidden(`Value of ${name} (not shown): `)).trim()
    : await readSecret(file, { multiline: true });
  const [issue] = PutSecret.safeParse({ value }).error?.issues ?? [];
  if (issue) throw new Error(`The value ${issue.message}.`);
  return value;
}

async function set(name: string, options: JsonOption & { file?: string }, command: Command): Promise<void> {
  if (command.args.length > 1) {
    command.error(
      "error: give only a name, since an argument stays in the shell's history. Pipe the value in, type it when asked, or use --file.",
    );
  }
  const path = pathOf(name, command);
  const { api, name: workspace } = await getTarget();
  const secret = await api.put<Secret>(path, { value: await readValue(name, options.file) });
  report(options, secret, () => `Set the secret ${name} in ${workspace}. Refer to it as { secret: ${name} }.`);
}

async function list(options: JsonOption): Promise<void> {
  const { api, name: workspace } = await getTarget();
  const { data } = await api.get<Page<Secret>>('/v1/secrets');
  const rows = data.map(({ name, updated_at }) => [name, localTime(updated_at)]);
  reportList(options, data, () => table(['NAME', 'LAST SET'], rows), `${workspace} has no secrets.`);
}

async function remove(name: string, options: JsonOption, command: Command): Promise<void> {
  const path = pathOf(name, command);
  const { api, name: workspace } = await getTarget();
  report(options, await api.delete<Secret>(path), () => `Deleted the secret ${name} from ${workspace}.`);
}

export function registerSecret(program: Command): void {
  const secret = group(
    program,
    'secret',
    "Keep the secrets that a workspace's descriptor refers to. None is ever shown again.",
    'carryover secret',
    'carryover secret set warehouse',
  );
  addWorkspaceOption(defaultLeaf(secret, 'list', 'List their names.', 'carryover secret list --json')).action(list);
  addWorkspaceOption(
    leaf(
      secret,
      'set <name>',
      'Set a secret, from standard input, a hidden prompt or a file.',
      'carryover secret set warehouse',
      'printenv WAREHOUSE_URL | carryover secret set warehouse --workspace payments',
      'carryover secret set catalog --file token.txt',
    ),
  )
    .option('--file <file>', 'the file that holds the value')
    // Refused in `set`: Commander would repeat `--value=…`.
    .allowUnknownOption()
    .allowExcessArguments()
    .action(set);
  addWorkspaceOption(leaf(secret, 'delete <name>', 'Delete a secret.', 'carryover secret delete catalog')).action(
    remove,
  );
}
