import { Option, type Command } from 'commander';
import { group, leaf } from '../help.js';
import * as actions from '../links/actions.js';
import { addScopeOptions } from '../memory/scope.js';
import { parseSeconds } from '../times.js';
import { addWorkspaceOption } from '../workspaces.js';

const ADD_GIT = 'carryover link add git https://git.example/acme/notes.git --token-secret NOTES_TOKEN';
const ADD_WEB = 'carryover link add web https://docs.example/guide.html --shared';
const EVERY = 'how often it runs, from 10s to 7d';

function inStore(...args: Parameters<typeof leaf>): Command {
  return addScopeOptions(addWorkspaceOption(leaf(...args)));
}

function withCredentials(command: Command): Command {
  return command
    .option('--token-secret <name>', 'the secret that holds a token, for HTTPS')
    .option('--username <name>', 'to go with the token (default: x-access-token)')
    .option('--ssh-key-secret <name>', 'the secret that holds a deploy key, for SSH')
    .option('--host-key <key>', 'as in "ssh-ed25519 AAAA…" (default: the first one seen)');
}

function waiting(command: Command): Command {
  return command
    .option('--no-wait', 'do not wait for the run')
    .addOption(
      new Option('--timeout <duration>', 'how long to wait for the run').default(300, '5m').argParser(parseSeconds),
    );
}

function registerAdd(link: Command): void {
  const add = group(link, 'add', 'Link a store, and wait for the first run. For admins.', ADD_GIT, ADD_WEB);

  const git = inStore(
    add,
    'git',
    'Sync a store with a git repository, both ways. Exits 1 if the first run fails.',
    'carryover secret set NOTES_TOKEN',
    ADD_GIT,
    'carryover link add git git@git.example:acme/shop.git --folder notes --ssh-key-secret DEPLOY_KEY',
  )
    .argument('<url>', 'https://…, ssh://…, user@host:path, or a path on the server that the operator has allowed')
    .option('--branch <branch>', 'made from the default branch if it is missing (default: main)')
    .option('--folder <folder>', 'of the repository, which mirrors the whole store (default: the top)')
    .option('--every <duration>', `${EVERY} (default: 5m)`);
  waiting(withCredentials(git)).action(actions.addGit);

  const web = inStore(
    add,
    'web',
    'Keep copies of web documents in a store. Exits 1 if the first run fails.',
    ADD_WEB,
    'carryover link add web --urls-secret SIGNED_URLS --folder handbook --every 1d',
  )
    .argument('[url...]', 'the documents')
    .option('--urls-secret <name>', 'in place of those: the secret that holds a URL and a path on each line')
    .option('--folder <folder>', 'of the store (default: /web/)')
    .option('--every <duration>', `${EVERY} (default: 1h)`);
  waiting(web).action(actions.addWeb);
}

export function registerLink(program: Command): void {
  const link = group(
    program,
    'link',
    "Sync a store, by default that of this folder's project, with a git repository or web documents.",
    ADD_GIT,
    'carryover link list',
    'carryover link sync 4fq8c1zt',
  ).summary('Sync a store with a git repository or web documents.');
  const onLink = (name: string, description: string, more = ''): Command =>
    inStore(link, name, description, `carryover link ${name} 4fq8c1zt${more}`).argument(
      '<link>',
      'its id, or the start of it',
    );

  registerAdd(link);
  inStore(link, 'list', "List a store's links.", 'carryover link list', 'carryover link list --all')
    .addOption(new Option('--all', 'of every store of the workspace').conflicts(['project', 'shared', 'store']))
    .action(actions.list);
  onLink('status', "Show a link's last run, what is pending and what it skipped.").action(actions.status);
  waiting(onLink('sync', 'Run a link now, and wait for it. Exits 1 if the run fails.'))
    .option('--allow-mass-delete', 'let this run delete many memories at once (for admins)')
    .action(actions.sync);
  onLink('pause', 'Stop running a link. For admins.').action(actions.pause);
  onLink('resume', 'Run a paused link again. For admins.').action(actions.resume);
  withCredentials(onLink('set', "Change how often a link runs, or a git link's remote. For admins.", ' --every 30m'))
    .option('--every <duration>', EVERY)
    .option('--url <url>', 'where the repository has moved to')
    .action(actions.set);
  onLink('remove', 'Remove a link, and leave both sides as they are. For admins.').action(actions.remove);
}
