import { ancestorsOf, type Ledger } from '#libs/sync-engine';
import type { Files, Latest, LinkRun, StoreTree } from '../link-run.js';
import type { Commit } from './repository.js';

type Edit = Commit['edits'][number] & { by: Latest | undefined };

const PATHS_IN_MESSAGE = 50;

/** Takes every step that changes the files, on `files` and `ledger` alone, and gives one commit for each author. */
export async function composeCommits(
  run: LinkRun,
  ledger: Ledger,
  files: Files,
  tree: StoreTree,
  now: Date,
): Promise<Commit[]> {
  const edits = new Map<string, Edit>();
  for (let hasMoved = true; hasMoved;) {
    hasMoved = false;
    const steps = run.plan(ledger, files, tree).filter((step) => step.type === 'pull' || step.type === 'drop');
    const idOf = (step: (typeof steps)[number]): string | null =>
      step.type === 'pull' ? step.remote.id : step.base.id;
    const latest = steps.length > 0 ? await run.latestOf(steps.map(idOf)) : undefined;
    for (const step of steps) {
      const by = latest?.get(idOf(step) ?? '');
      if (step.type === 'drop') {
        files.delete(step.base.path);
        edits.set(step.base.path, { path: step.base.path, content: null, by });
      } else {
        const { path, sha, versionId } = step.remote;
        // It has changed since the tree was read, and waits for the next look.
        if (by?.id !== versionId || by.content === null) continue;
        files.set(path, { path, sha, content: by.content });
        edits.set(path, { path, content: by.content, by });
      }
      ledger.taken(step);
      hasMoved = true;
    }
  }

  // A file gives way to a folder by itself. Deleting it in a later commit would delete the folder.
  const folders = new Set([...files.keys()].flatMap(ancestorsOf));
  const byAuthor = new Map<string | undefined, Edit[]>();
  for (const edit of edits.values()) {
    if (folders.has(edit.path)) continue;
    const own = byAuthor.get(edit.by?.email) ?? [];
    own.push(edit);
    byAuthor.set(edit.by?.email, own);
  }
  return [...byAuthor.values()]
    .map((own) => commitOf(own, now))
    .sort((a, b) => a.author.at.getTime() - b.author.at.getTime());
}

function commitOf(edits: Edit[], now: Date): Commit {
  const { email = 'carryover@service.invalid', name } = edits[0]?.by ?? {};
  const at = edits.reduce((latest, { by }) => Math.max(latest, (by?.createdAt ?? now).getTime()), 0);
  const lines = edits.map(({ path, content }) => `${content === null ? 'Delete' : 'Write'} ${path.slice(1)}`);
  const message =
    lines.length === 1 ? lines : [`Change ${lines.length} memories`, '', ...lines.slice(0, PATHS_IN_MESSAGE)];
  return { author: { name: name ?? email, email, at: new Date(at) }, message: `${message.join('\n')}\n`, edits };
}
