import type { Command } from 'commander';
import { ApiClient, currentPause, listAbandoned, locate, markStale, readBacklog, Spool } from '#libs/client';
import type { BriefingPreview } from '#libs/contract';
import { examples } from '../help.js';
import { whyFolderIsLeftOut } from '../memory/place.js';
import { report, warn, type JsonOption } from '../output.js';
import { addWorkspaceOption } from '../workspaces.js';

async function brief(options: JsonOption & { harness: string }): Promise<void> {
  const spool = new Spool();
  const why = await whyFolderIsLeftOut('.', spool);
  if (why) throw new Error(`A session here is told nothing, since ${why}.`);
  const location = await locate(process.cwd());
  const request = { ...location, harness: options.harness };
  const preview = await ApiClient.signedIn().post<BriefingPreview>('/v1/briefings/preview', request);
  report(options, { ...preview, briefing: await markStale(location, preview) }, ({ briefing }) => briefing);

  if (currentPause(spool, Date.now())) warn('Capture is paused, so a session is told this only once it resumes.');
  if (readBacklog(spool, { inbox: false }).sessions > 0 || listAbandoned(spool).length > 0)
    warn("A real start would first catch up on this machine's sessions. To see it so, run `carryover flush` first.");
}

export function registerBrief(program: Command): void {
  addWorkspaceOption(program.command('brief'))
    .summary('Show what a session that started here would be told.')
    .description('Show what a session that started here would be told. It takes no handoff and stores nothing.')
    .option('--harness <harness>', 'the coding agent, since a handoff may be for only one', 'claude-code')
    .option('--json', 'print JSON')
    .addHelpText('after', examples('carryover brief', 'carryover brief --harness codex'))
    .action(brief);
}
