import { plural, type GitState } from '#libs/contract';
import { code, labelled, oneLine, someOf } from './markdown.js';

const CHANGES = new Map(Object.entries({ '?': ' (new)', A: ' (new)', D: ' (deleted)', U: ' (conflict)' }));

/** Where the work lies, and what of it exists only on that machine. */
export function describeGit(git: GitState): string {
  const branch = git.branch ? `branch ${code(git.branch)}` : 'detached HEAD';
  const subject = git.subject ? ` (${git.subject})` : '';
  const head = git.commit ? `${branch} at ${code(git.commit.slice(0, 10))}${subject}.` : `${branch}.`;
  const { uncommitted_count: changed = 0, unpushed_count: unpushed = 0 } = git;
  if (changed === 0 && unpushed === 0) return labelled('Git', `${head} Nothing is uncommitted or unpushed.`);

  const files = git.uncommitted.map((entry) => {
    const [, status = '', path = entry] = /^([ MTADRCU?]{1,2}) (.+)$/s.exec(entry) ?? [];
    return code(path) + (CHANGES.get(status.trim().charAt(0)) ?? '');
  });
  const target = git.upstream ? ` to ${code(git.upstream)}` : '';
  const commits = someOf(git.unpushed.map(oneLine), 5, unpushed);
  return [
    labelled('Git', `${head} Another checkout will not have:`),
    changed > 0 && `- ${plural(changed, 'uncommitted file')}: ${someOf(files, 12, changed)}`,
    unpushed > 0 && `- ${plural(unpushed, 'commit')} not pushed${target}: ${commits}`,
  ]
    .filter(Boolean)
    .join('\n');
}
