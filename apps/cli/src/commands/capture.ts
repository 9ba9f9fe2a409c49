import type { Command } from 'commander';
import { pauseCapture, resumeCapture, Spool } from '#libs/client';
import { routeByRemote } from '../capture/routing.js';
import { describePause, describeStatus, getCaptureStatus, pauseStatus } from '../capture/status.js';
import { defaultLeaf, group, leaf } from '../help.js';
import { type JsonOption, report } from '../output.js';
import { parseSeconds } from '../times.js';
import { addWorkspaceOption } from '../workspaces.js';

async function status(options: JsonOption): Promise<void> {
  report(options, await getCaptureStatus(new Spool()), describeStatus);
}

function pause(options: JsonOption & { for?: number }): void {
  const paused = pauseStatus(pauseCapture(new Spool(), options.for && options.for * 1000));
  report(options, paused, () => `${describePause(paused)} What is said and done meanwhile is never sent.`);
}

function resume(options: JsonOption): void {
  const wasPaused = resumeCapture(new Spool());
  report(options, pauseStatus(undefined), () =>
    wasPaused ? 'Capture is on again. A running session is recorded from its next prompt.' : 'Capture was not paused.',
  );
}

export function registerCapture(program: Command): void {
  routeByRemote(program);
  const capture = group(
    program,
    'capture',
    'See what is recorded in this folder, and pause it.',
    'carryover capture',
    'carryover capture pause --for 2h',
    'carryover capture resume',
  );
  addWorkspaceOption(
    defaultLeaf(
      capture,
      'status',
      'Show whether this folder is recorded, into which workspace, and by what rules.',
      'carryover capture status --json',
    ),
  ).action(status);
  leaf(capture, 'pause', 'Record nothing on this machine, in any session.', 'carryover capture pause --for 2h')
    .option('--for <duration>', 'such as 30m or 2h (default: until `capture resume`)', parseSeconds)
    .action(pause);
  leaf(capture, 'resume', 'End a pause.', 'carryover capture resume').action(resume);
}
