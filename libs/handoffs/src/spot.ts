import type { Session } from '#libs/sessions';
import { normalizeFolder, type Place } from '#libs/workspaces';
import type { Handoff } from './handoff.js';

/** Where a handoff waits. */
export type Spot = Pick<Handoff, 'cwd' | 'projectId' | 'subpath' | 'folder' | 'branch' | 'anyBranch'>;

/** No session gets such a handoff unasked. It is listed, and can be accepted. */
export const NOWHERE: Spot = { cwd: null, projectId: null, subpath: '/', folder: null, branch: null, anyBranch: true };

export function spotOfSession({ cwd, projectId, subpath, hasRemote, branch }: Session): Spot {
  return { cwd, projectId, subpath, folder: hasRemote ? null : normalizeFolder(cwd), branch, anyBranch: false };
}

export function spotOfPlace(cwd: string, projectId: string, { subpath, remote, folder, branch }: Place): Spot {
  return { cwd, projectId, subpath, folder: remote ? null : folder, branch, anyBranch: branch === null };
}

/** Why a session that starts is told of a handoff, but not given it. */
export type Obstacle = 'elsewhere' | 'other_branch' | 'other_harness' | 'source_active';

export type Candidate = Handoff & { sourceActive: boolean };

export function obstacleTo(handoff: Candidate, receiver: Session): Obstacle | undefined {
  if (!isAbove(handoff, receiver)) return 'elsewhere';
  if (!handoff.anyBranch && handoff.branch !== receiver.branch) return 'other_branch';
  if (handoff.toHarness !== null && handoff.toHarness !== receiver.harness) return 'other_harness';
  return handoff.origin === 'checkpoint' && handoff.sourceActive ? 'source_active' : undefined;
}

/** Whether the handoff waits in the receiver's folder or in a parent of it, on whichever machine. */
function isAbove(handoff: Handoff, receiver: Session): boolean {
  if (handoff.projectId === receiver.projectId && receiver.subpath.startsWith(handoff.subpath)) return true;
  if (handoff.folder === null || !normalizeFolder(receiver.cwd).startsWith(handoff.folder)) return false;
  // It was left in a checkout with no remote, and one that has a remote has taken that path since.
  if (handoff.branch !== null && receiver.hasRemote) return false;
  // A chat in the home folder must not be handed to every repository below it.
  return handoff.origin !== 'checkpoint' || (receiver.gitRoot === null && !receiver.hasRemote);
}
