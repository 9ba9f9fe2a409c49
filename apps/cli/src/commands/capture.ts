import type { Command } from 'commander';
import { pauseCapture, resumeCapture, Spool } from '#libs/client';
import type { CaptureHealth } from '#libs/contract';
import { describeHealth } from '../capture/health.js';
import { describePause, describeStatus, getCaptureStatus, pauseStatus } from '../capture/status.js';
import { defaultLeaf, group, leaf } from '../help.js';
import { type JsonOption, report, reportList } from '../output.js';
import { take } from '../take.js';
import { parseSeconds } from '../times.js';
import { addWorkspaceOption, tenantApi } from '../workspaces.js';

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

async function health(options: JsonOption & { all?: boolean }): Promise<void> {
  const machines = tenantApi().list<CaptureHealth>('/v1/capture_health', {
    scope: options.all ? 'all' : 'mine',
    limit: 100,
  });
  reportList(options, await take(machines), describeHealth, 'No machine has recorded anything yet.');
}

export function registerCapture(program: Command): void {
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
  leaf(capture, 'health', 'Show how capture is doing on each of your machines.', 'carryover capture health --all')
    .option('--all', "on every member's (for admins)")
    .action(health);
}
