// A memory's commit and paths are anybody's text. Git gets only a hexadecimal id, and literal paths after `--`.
import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import {
  type Anchor,
  type BriefingPreview,
  isCommitId,
  isRepositoryPath,
  type Location,
  markBriefing,
  type Staleness,
} from '#libs/contract';
import { withoutOwnFilters } from './git-state.js';
import { git } from './git.js';

/** From each path to the id of its content, for a file and a folder alike. */
type Tree = Map<string, string>;

interface Checkout {
  root: string;
  head: Tree;
  uncommitted: string[];
}

/** With no protocol allowed, a partial clone cannot be made to fetch a commit, however old its git is. */
const LITERALLY = { GIT_LITERAL_PATHSPECS: '1', GIT_ALLOW_PROTOCOL: '' };
const PATIENCE_MS = 3000;

const entriesOf = (output: string): string[] => output.split('\0').filter(Boolean);
const filesOf = (anchors: Anchor[]): string[] => [...new Set(anchors.flatMap(({ files }) => files))];

/** Nothing if the clone lacks the commit. It reads no file's content, which a partial clone may not have. */
async function treeAt(root: string, commit: string, paths: string[], signal: AbortSignal): Promise<Tree | undefined> {
  const listed = await git(root, ['ls-tree', '-t', '-z', `${commit}^{commit}`, '--', ...paths], LITERALLY, signal);
  if (listed === undefined) return undefined;
  return new Map(
    entriesOf(listed).map((entry) => {
      const tab = entry.indexOf('\t');
      return [entry.slice(tab + 1), entry.slice(0, tab)];
    }),
  );
}

/** By commit. One at a time, since starting a process blocks, and many at once could overrun the deadline. */
async function pastTrees(root: string, anchors: Anchor[], signal: AbortSignal): Promise<Map<string | null, Tree>> {
  const trees = new Map<string | null, Tree>();
  for (const commit of new Set(anchors.map((anchor) => anchor.commit))) {
    if (commit === null || signal.aborted) continue;
    const tree = await treeAt(root, commit, filesOf(anchors.filter((anchor) => anchor.commit === commit)), signal);
    if (tree) trees.set(commit, tree);
  }
  return trees;
}

async function checkoutAt(root: string, paths: string[], signal: AbortSignal): Promise<Checkout | undefined> {
  const args = ['status', '--porcelain=v1', '-z', '--no-renames', '--untracked-files=all', '--ignore-submodules=dirty'];
  const [head, status] = await Promise.all([
    treeAt(root, 'HEAD', paths, signal),
    withoutOwnFilters(root, signal).then((env) =>
      git(root, [...args, '--', ...paths], { ...env, ...LITERALLY }, signal),
    ),
  ]);
  if (!head || status === undefined) return undefined;
  return { root, head, uncommitted: entriesOf(status).map((entry) => entry.slice('XY '.length)) };
}

function isOnDisk(root: string, path: string): boolean {
  try {
    lstatSync(join(root, path));
    return true;
  } catch {
    return false;
  }
}

function compare(anchor: Anchor, then: Tree | undefined, { root, head, uncommitted }: Checkout): Staleness | undefined {
  const { files, commit } = anchor;
  const isAboutThisRepository = anchor.of_this_project || files.some((path) => then?.has(path));
  if (!isAboutThisRepository) return undefined;
  const isEdited = (path: string): boolean => uncommitted.some((edited) => `${edited}/`.startsWith(`${path}/`));
  // A sparse checkout leaves files off the disk, and git knows nothing of ignored ones.
  const missing = files.filter((path) => !isOnDisk(root, path) && (!head.has(path) || isEdited(path)));
  const changed = files.filter(
    (path) => then && !missing.includes(path) && (then.get(path) !== head.get(path) || isEdited(path)),
  );
  const lacksCommit = commit !== null && !then;
  return changed.length + missing.length > 0 || lacksCommit
    ? { changed, missing, lacks_commit: lacksCommit }
    : undefined;
}

/** By memory id, for those that may be stale in this checkout. It finds none outside git, or if git is not in time. */
export async function findStale(
  { git: repository }: Location,
  anchors: Anchor[],
  withinMs = PATIENCE_MS,
): Promise<Map<string, Staleness>> {
  const checkable = anchors
    .map((anchor) => ({
      ...anchor,
      files: anchor.files.filter(isRepositoryPath),
      commit: anchor.commit && isCommitId(anchor.commit) ? anchor.commit : null,
    }))
    .filter(({ files }) => files.length > 0);
  const root = repository?.root;
  if (!root || checkable.length === 0) return new Map();

  const signal = AbortSignal.timeout(Math.ceil(withinMs));
  const [checkout, trees] = await Promise.all([
    checkoutAt(root, filesOf(checkable), signal),
    pastTrees(root, checkable, signal),
  ]);
  if (!checkout || signal.aborted) return new Map();
  return new Map(
    checkable.flatMap((anchor) => {
      const staleness = compare(anchor, trees.get(anchor.commit), checkout);
      return staleness ? [[anchor.memory_id, staleness] as const] : [];
    }),
  );
}

/** The briefing as an agent in this checkout is to read it. */
export async function markStale(
  location: Location,
  { briefing, anchors }: Pick<BriefingPreview, 'briefing' | 'anchors'>,
  withinMs?: number,
): Promise<string> {
  return markBriefing(briefing, await findStale(location, anchors, withinMs));
}
