import { Option, type Command } from 'commander';
import { examples, leaf } from '../help.js';
import {
  createStore,
  deleteMemory,
  listConflicts,
  listMemories,
  listStores,
  readMemory,
  showHistory,
  writeMemory,
} from '../memory/actions.js';
import { compareConflict, resolveConflict } from '../memory/conflicts.js';
import { restoreVersion, revertSession, showDiff } from '../memory/provenance.js';
import { showRecipients } from '../memory/receipts.js';
import { addScopeOptions } from '../memory/scope.js';
import { limitOption, named } from '../options.js';
import { parseUntil } from '../times.js';
import { addWorkspaceOption } from '../workspaces.js';

const IF_MATCH = [
  '--if-match <sha256>',
  'only if the content_sha256 is still this, as `read --json` shows it',
] as const;

const AS_OF = ['--as-of <time>', 'as it was then: 2h (ago), 2030-01-31 (at its end) or 2030-01-31T09:00:00Z'] as const;

function inWorkspace(...args: Parameters<typeof leaf>): Command {
  return addWorkspaceOption(leaf(...args));
}

function inStore(...args: Parameters<typeof leaf>): Command {
  return addScopeOptions(inWorkspace(...args));
}

function registerStores(memory: Command): void {
  inWorkspace(memory, 'stores', "List the workspace's stores.", 'carryover memory stores')
    .option('--archived', 'include archived stores')
    .action(listStores);
  inWorkspace(
    memory,
    'create-store',
    'Create a store that belongs to no project.',
    'carryover memory create-store runbooks --description "How we operate the shop"',
  )
    .argument('<name>', 'which no other store in use has', named)
    .option('--description <text>', 'what it holds')
    .action(createStore);
}

function registerReading(memory: Command): void {
  inStore(memory, 'list', 'List memories by path.', 'carryover memory list', 'carryover memory list runbooks --shared')
    .argument('[folder]', 'only what is under it', '/')
    .option(...AS_OF, parseUntil)
    .action(listMemories);

  inStore(
    memory,
    'read',
    'Print a memory, or an earlier version of one.',
    'carryover memory read conventions.md',
    'carryover memory read VERSION_ID --output old.md',
  )
    .argument('<memory>', 'its path or id, or the id of a version')
    .option('-o, --output <file>', 'save the exact bytes there; printing escapes control codes')
    .option(...AS_OF, parseUntil)
    .action(readMemory);

  inStore(
    memory,
    'recipients',
    'List the sessions that were given a memory.',
    'carryover memory recipients conventions.md',
  )
    .argument('<memory>', 'its path or id, or the id of one version')
    .option('--all', "every member's sessions (for admins, and audited)")
    .addOption(limitOption('how many', 100))
    .action(showRecipients);
}

function registerWriting(memory: Command): void {
  inStore(
    memory,
    'write',
    'Create or replace a memory. The earlier text stays in its history.',
    'carryover memory write runbooks/deploy.md docs/deploy.md',
    'echo "Use pnpm, never npm." | carryover memory write conventions.md --append --shared',
  )
    .argument('<path>', 'where in the store')
    .argument('[file]', 'the text; - is standard input', '-')
    .option('--append', 'add to the end of what is there')
    .option(...IF_MATCH)
    .addOption(
      new Option(
        '--base <version>',
        'the id of the version that you started from; later changes are merged in',
      ).conflicts(['append', 'ifMatch']),
    )
    .option('--encoding <name>', 'of a file with no byte order mark', 'utf-8')
    .option('--allow-secrets', 'save text that looks like a key or password')
    .option('--allow-empty', 'save an empty text')
    .action(writeMemory);

  inStore(memory, 'delete', 'Delete a memory. Its history stays.', 'carryover memory delete notes/old.md')
    .argument('<memory>', 'its path or id')
    .option(...IF_MATCH)
    .action(deleteMemory);
}

function registerHistory(memory: Command): void {
  inStore(
    memory,
    'history',
    'List who changed what, newest first.',
    'carryover memory history conventions.md',
    'carryover memory history --shared --limit 50',
  )
    .argument('[memory]', 'its path or id (default: the whole store)')
    .addOption(limitOption('how many versions', 20))
    .addOption(
      new Option('--session <session>', 'what this session wrote, in every store').conflicts([
        'project',
        'shared',
        'store',
      ]),
    )
    .action(showHistory);

  inStore(
    memory,
    'diff',
    'Show what a version changed, or how two differ.',
    'carryover memory diff conventions.md',
    'carryover memory diff VERSION_ID conventions.md',
  )
    .argument('<version>', "a version's id, or a memory's path or id for its latest")
    .argument('[other]', 'the same; the diff then leads from the first to this one')
    .action(showDiff);
}

function registerUndoing(memory: Command): void {
  inWorkspace(
    memory,
    'restore',
    'Make a memory, even a deleted one, as it was in an earlier version.',
    'carryover memory restore VERSION_ID',
  )
    .argument('<version>', 'its id, as `history` lists it')
    .option('--path <path>', 'put it there, in place of the path that it had')
    .option('--if-latest <version>', "only if this is still the memory's latest version")
    .action(restoreVersion);

  inWorkspace(
    memory,
    'revert',
    "Take back all that a session wrote, and keep others' later edits. Without --apply it is a preview.",
    'carryover memory revert 4fq8c1zt',
    'carryover memory revert 4fq8c1zt --apply',
  )
    .argument('<session>', 'its id or, if you may see the session, the start of it')
    .option('--apply', 'make the changes')
    .option('--if-plan <sha256>', 'only if they are still those of the preview')
    .action(revertSession);
}

function registerConflicts(memory: Command): void {
  inStore(
    memory,
    'conflicts',
    'List the refused writes whose text was kept, newest first.',
    'carryover memory conflicts',
    'carryover memory conflicts conventions.md --full',
  )
    .argument('[path]', 'only those at this path')
    .option('--full', 'show their text')
    .addOption(limitOption('how many conflicts', 20))
    .action(listConflicts);

  inStore(
    memory,
    'compare',
    "Show a conflict's text and the current one together, marked where they overlap.",
    'carryover memory compare 4fq8c1zt',
    'carryover memory compare 4fq8c1zt --output merged.md',
  )
    .argument('<conflict>', 'its id, or the start of it')
    .option('-o, --output <file>', 'save that text there, to edit it')
    .action(compareConflict);

  inStore(
    memory,
    'resolve',
    'End a conflict, in exactly one of four ways.',
    'carryover memory resolve 4fq8c1zt --edit',
    'carryover memory resolve 4fq8c1zt --merge --file merged.md',
    'carryover memory resolve 4fq8c1zt --use-conflict --path notes/other.md',
  )
    .argument('<conflict>', 'its id, or the start of it')
    .option('--keep-current', "throw the conflict's text away")
    .option('--use-conflict', "save the conflict's text over the current one")
    .option('--merge', 'save the text of --file or standard input or, with none, the clean merge')
    .option('--edit', 'merge the two in $VISUAL or $EDITOR')
    .option('--path <path>', 'with --use-conflict: save it as a new memory there instead')
    .option('--file <file>', 'with --merge: the merged text; - is standard input')
    .option('--if-match <sha256>', 'only if the current text is still the one that `compare` showed')
    .option('--encoding <name>', 'of a file with no byte order mark', 'utf-8')
    .option('--allow-secrets', 'save text that looks like a key or password')
    .action(resolveConflict);
}

export function registerMemory(program: Command): void {
  const memory = program
    .command('memory')
    .description("Read and write the team's memory, by default that of this folder's project.")
    .addHelpText(
      'after',
      examples(
        'echo "Use pnpm, never npm." | carryover memory write conventions.md',
        'carryover memory list',
        'carryover memory read conventions.md',
      ),
    );
  registerStores(memory);
  registerReading(memory);
  registerWriting(memory);
  registerHistory(memory);
  registerUndoing(memory);
  registerConflicts(memory);
}
