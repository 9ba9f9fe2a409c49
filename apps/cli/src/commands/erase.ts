import type { Command } from 'commander';
import { LeakedString, route, type Erasure, type ErasureReport, type Member, type Page } from '#libs/contract';
import { describeErasures, describeFindings } from '../erasure/describe.js';
import { leaf } from '../help.js';
import { readSecret } from '../input.js';
import { print, report, reportList, type JsonOption } from '../output.js';
import { askHidden, confirm } from '../prompt.js';
import { take } from '../take.js';
import { tenantApi } from '../workspaces.js';

/** The server reads all of the tenant's text before it answers. */
const PATIENT = { timeoutMs: 6 * 3_600_000 };

const USAGE = `error: give no string here, since an argument stays in the shell's history. Pipe it in, type it when asked, or use --file.`;

interface Options extends JsonOption {
  file?: string;
  yes?: boolean;
  list?: boolean;
  lift?: string;
}

async function readLeak(file = '-'): Promise<LeakedString> {
  const isAsked = file === '-' && process.stdin.isTTY;
  const text = isAsked
    ? (await askHidden('The string to erase (not shown): ')).trim()
    : await readSecret(file, { multiline: true });
  const [issue] = LeakedString.safeParse({ text }).error?.issues ?? [];
  if (issue) throw new Error(`The string ${issue.message}.`);
  return { text };
}

async function erase(options: Options): Promise<void> {
  const api = tenantApi();
  const leak = await readLeak(options.file);
  if (!options.yes) {
    report(options, await api.post<ErasureReport>('/v1/erasures/preview', leak, PATIENT), describeFindings);
    if (options.json) return;
    if (!process.stdin.isTTY || !(await confirm('Erase it from the whole tenant, for good?')))
      return print('\nNothing was erased. To erase it, add --yes.');
  }

  const result = await api.post<ErasureReport>('/v1/erasures', leak, PATIENT);
  if (options.yes) report(options, result, describeFindings);
  if (result.erasure?.state !== 'finished') throw new Error('Copies of it were still being made. Run this again.');
  if (!options.json)
    print(`\nErased, and kept out as ${result.erasure.id}. If it is a secret, revoke it: copies elsewhere remain.`);
}

async function list(options: Options): Promise<void> {
  const api = tenantApi();
  const { data } = await api.get<Page<Erasure>>('/v1/erasures');
  // A key may lack the right to list members, and their ids then stand for them.
  const members = await take(api.list<Member>('/v1/members', { include_deactivated: true, limit: 100 })).catch(
    () => [],
  );
  reportList(options, data, () => describeErasures(data, members), 'No string is kept out.');
}

async function lift(id: string, options: Options, command: Command): Promise<void> {
  // Anything else may be the string itself, which must not go into a URL.
  if (!/^erasure_\w{24}$/.test(id)) command.error('error: --lift takes an id from `carryover erase --list`.');
  const lifted = await tenantApi().delete<Erasure>(route`/v1/erasures/${id}`);
  report(options, lifted, () => `Lifted ${id}. Its string can be stored again, and what was erased stays so.`);
}

function run(options: Options, command: Command): Promise<void> {
  if (command.args.length > 0) command.error(USAGE);
  if ([options.list, options.lift, options.yes ?? options.file].filter((given) => given !== undefined).length > 1)
    command.error('error: --list and --lift each go alone.');
  if (options.lift !== undefined) return lift(options.lift, options, command);
  return options.list ? list(options) : erase(options);
}

/** It has no subcommands, since the refusal of an unknown one would repeat what may be the string. */
export function registerErase(program: Command): void {
  leaf(
    program,
    'erase',
    'Find a leaked string, see who received it, erase it and keep it out.',
    'carryover erase',
    'printenv LEAKED_TOKEN | carryover erase',
    'carryover erase --file leaked.txt --yes',
    'carryover erase --list',
  )
    .option('--file <file>', 'the file that holds the string, in place of standard input or a hidden prompt')
    .option('--yes', 'erase it without asking; with no terminal, it is otherwise only looked for')
    .option('--list', 'list the erasures that are in force')
    .option('--lift <id>', 'stop keeping a string out')
    // Refused in `run`: Commander would repeat them.
    .allowUnknownOption()
    .allowExcessArguments()
    .action(run);
}
