import type { Command } from 'commander';
import { runHook } from '../capture/hook.js';
import { UPLOADER_SCRIPT } from '../capture/installation.js';
import { examples } from '../help.js';

export function registerHook(program: Command): void {
  program
    .command('hook')
    .summary("What a coding agent's hooks run.")
    .description(
      "Read one hook's payload from stdin, note it in the spool, and print the reply. `connect` installs this " +
        'command. It always exits 0, and writes its troubles to capture.log in CARRYOVER_HOME.',
    )
    .argument('[harness]', 'the coding agent that calls it')
    .addHelpText(
      'after',
      examples(`echo '{"hook_event_name":"SessionStart","session_id":"s1"}' | carryover hook claude-code`),
    )
    .action((harness: string = '') => runHook(harness, UPLOADER_SCRIPT));
}
