// A conversation speaks of its checkout. These are the ways in which the one here is not that one.
import { git, locate, readGitState, type ApiClient } from '#libs/client';
import { plural, remotesOf, route, type GitCheckout, type GitState, type Project, type Session } from '#libs/contract';
import { normalizeRemote } from '#libs/redaction';

const short = (commit: string): string => commit.slice(0, 7);

function ofRepository(project: Project, here: GitCheckout | null | undefined): string | false {
  const { remote } = project;
  const remoteHere = here?.remote && normalizeRemote(here.remote);
  if (!remote || (remoteHere && remotesOf(project).includes(remoteHere))) return false;
  const instead = remoteHere ?? (here ? 'a repository with no remote' : 'no repository');
  return `It worked in ${remote}, and this folder is in ${instead}. Name a clone with --cwd.`;
}

function ofBranch(then: string | null, here: GitCheckout): string | false {
  if (!then || then === here.branch) return false;
  return `It was on the branch ${then}, and this checkout is on ${here.branch ?? 'a detached HEAD'}.`;
}

async function ofCommit(then: string | null | undefined, here: GitCheckout, cwd: string): Promise<string | false> {
  // Another machine reported it, so it goes to git only if it is a hash.
  if (!then || !/^[\da-f]{7,64}$/.test(then) || here.commit?.startsWith(then)) return false;
  const isKnown = (await git(cwd, ['cat-file', '-e', `${then}^{commit}`])) !== undefined;
  if (!isKnown || !here.commit)
    return `It was at the commit ${short(then)}, which this clone does not have. Fetch it, if it has been pushed.`;
  return `It was at the commit ${short(then)}, and this checkout is at ${short(here.commit)}.`;
}

async function ofUncommitted(then: GitState | null, cwd: string): Promise<string | false> {
  if (!then || then.uncommitted.length === 0) return false;
  const pathOf = (line: string): string => line.slice(3);
  const changedHere = new Set((await readGitState(cwd))?.uncommitted.map(pathOf));
  const absent = then.uncommitted.map(pathOf).filter((path) => !changedHere.has(path));
  const some = `${absent.slice(0, 3).join(', ')}${absent.length > 3 ? ', …' : ''}`;
  return absent.length > 0 && `It left ${plural(absent.length, 'uncommitted file')} that may not be here: ${some}`;
}

export async function describeDifferences(
  api: ApiClient,
  session: Session,
  then: GitState | null,
  cwd: string,
): Promise<string[]> {
  const [project, { git: here }] = await Promise.all([
    api.get<Project>(route`/v1/projects/${session.project_id}`),
    locate(cwd),
  ]);
  const repository = ofRepository(project, here);
  // In another repository, the rest goes without saying.
  if (repository || !here) return repository ? [repository] : [];
  return [
    ofBranch(then?.branch ?? session.branch, here),
    await ofCommit(then?.commit, here, cwd),
    await ofUncommitted(then, cwd),
  ].filter((difference) => difference !== false);
}
