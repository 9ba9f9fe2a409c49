// Whether a new session in this folder would be recorded, and why.
import {
  currentPause,
  type FolderStanding,
  messageOf,
  type Period,
  readSignIn,
  remoteAt,
  type Spool,
  standingOf,
  whyLeftOut,
} from '#libs/client';
import type { CaptureRules } from '#libs/contract';
import { age, localTime } from '../format.js';
import { facts } from '../output.js';

export interface PauseStatus {
  paused: boolean;
  paused_until: string | null;
}

export interface CaptureStatus extends PauseStatus {
  recorded: boolean;
  /** By the rules. Null if they are not known. */
  allowed: boolean | null;
  /** Why it is not recorded, apart from a pause. */
  reason: string | null;
  remote: string | null;
  workspace: { id: string; name: string; by: keyof typeof LANDS_BY } | null;
  rules: CaptureRules | null;
  rules_fetched_at: string | null;
  /** What keeps its sessions in the spool for now. */
  trouble: string | null;
}

const LANDS_BY = {
  choice: 'which you chose',
  pattern: 'whose pattern matches the remote',
  default: 'your first, since none is chosen and no pattern matches',
};

export function pauseStatus(pause: Period | undefined): PauseStatus {
  return { paused: pause !== undefined, paused_until: pause?.until ? new Date(pause.until).toISOString() : null };
}

function troubleOf({ failure, rules, landing, chosen }: FolderStanding): string | null {
  if (failure) return messageOf(failure);
  if (landing || !rules?.workspaces) return null;
  return chosen ? `The workspace "${chosen}" has been removed, or is not yours.` : 'You are in no workspace.';
}

export async function getCaptureStatus(spool: Spool): Promise<CaptureStatus> {
  const remote = await remoteAt('.');
  const isSignedIn = readSignIn() !== undefined;
  const standing = isSignedIn ? await standingOf(spool, remote) : { remote };
  const { landing, rules }: FolderStanding = standing;
  const pause = currentPause(spool);
  const leftOut = landing?.allowed === false ? whyLeftOut(landing, remote) : null;
  const reason = isSignedIn ? leftOut : 'you are not signed in';
  return {
    recorded: !pause && !reason,
    ...pauseStatus(pause),
    allowed: landing?.allowed ?? (rules?.workspaces === null ? true : null),
    reason,
    remote,
    workspace: landing
      ? { id: landing.workspace.workspace_id, name: landing.workspace.workspace_name, by: landing.by }
      : null,
    rules: landing?.workspace.capture ?? null,
    rules_fetched_at: rules ? new Date(rules.fetchedAt).toISOString() : null,
    trouble: troubleOf(standing),
  };
}

export function describePause({ paused_until: until }: PauseStatus): string {
  return `Capture is paused on this machine until ${until ? `${localTime(until)}, or ` : ''}\`carryover capture resume\`.`;
}

export function describeRecording(status: CaptureStatus): string {
  if (status.recorded) {
    return status.allowed
      ? 'This folder is recorded.'
      : 'This folder is recorded on this machine, and held until its rules are known.';
  }
  const causes = [
    status.paused && describePause(status),
    status.reason && `This folder is not recorded: ${status.reason}.`,
  ];
  return causes.filter(Boolean).join(' ');
}

function ruleFacts({ remotes, exclude, without_remote, tool_output }: CaptureRules): Record<string, string> {
  return {
    Repositories: remotes ? remotes.join(', ') || 'none' : 'all',
    Except: exclude.join(', '),
    'With no remote': without_remote ? 'recorded' : 'not recorded',
    'Tool output': tool_output ? 'recorded' : 'not recorded',
  };
}

export function describeStatus(status: CaptureStatus): string {
  const { remote, workspace, rules, rules_fetched_at: fetchedAt, trouble, allowed } = status;
  const details = facts({
    Remote: remote ?? 'none',
    Workspace: workspace && `${workspace.name}, ${LANDS_BY[workspace.by]}`,
    ...(rules ? ruleFacts(rules) : { Rules: allowed ? 'none on this server' : 'not known' }),
    'Rules from': trouble && rules && fetchedAt && age(fetchedAt),
    Trouble: trouble,
  });
  return `${describeRecording(status)}\n\n${details}`;
}
