// The one planner, for folders and git repositories alike. It is pure: three trees in, steps out.

/** A memory as the server has it now. */
export interface Remote {
  id: string;
  path: string;
  versionId: string;
  sha: string;
}

/** A file as it is now, under the path that it would have in the store. `sha` is of its text as UTF-8. */
export interface Local {
  path: string;
  sha: string;
  /** The path that it had, where that can be told although its text has changed too. */
  movedFrom?: string;
}

/**
 * A file as it was when its text was last safe on the server: as a memory's head, merged into one, or kept as a
 * conflict. `versionId` is what that text was built on. Both ids are null for a new file that only made a conflict.
 */
export interface Base {
  id: string | null;
  path: string;
  versionId: string | null;
  sha: string;
}

export interface Trees {
  base: readonly Base[];
  local: readonly Local[];
  remote: readonly Remote[];
  /** Paths that cannot be read or written locally, with all that lies below them. They are left alone on both sides. */
  held?: ReadonlySet<string>;
}

export type Step =
  /** Send a file: new, changed or moved. The server merges, or keeps the text as a conflict. */
  | { type: 'put'; local: Local; base?: Base }
  /** Delete a memory whose file has gone. */
  | { type: 'delete'; base: Base; remote: Remote }
  /** Write a memory's text, over the file `base` if there is one, and only if that is still as it was. */
  | { type: 'pull'; remote: Remote; base?: Base }
  /** Remove a file, only if it is still as it was. */
  | { type: 'drop'; base: Base }
  /** Only note that both sides are the same, in place of `base`. */
  | { type: 'agree'; remote: Remote; base?: Base }
  /** Only note that both sides have gone. */
  | { type: 'forget'; base: Base };

/** The folders above a path, as `/a` and `/a/b` for `/a/b/c`. */
export function ancestorsOf(path: string): string[] {
  const ancestors: string[] = [];
  for (let end = path.indexOf('/', 1); end > 0; end = path.indexOf('/', end + 1)) ancestors.push(path.slice(0, end));
  return ancestors;
}

/** Tells whether a file at a path would be at, above or below one of these. */
function clashesWith(paths: Iterable<string>): (path: string) => boolean {
  const files = new Set(paths);
  const folders = new Set([...files].flatMap(ancestorsOf));
  return (path) => files.has(path) || folders.has(path) || ancestorsOf(path).some((above) => files.has(above));
}

/**
 * The steps that can be taken now, in any order. One that must wait for another is left for the next plan, so a caller
 * plans again until nothing is left that it will do.
 */
export function plan({ base, local, remote, held = new Set() }: Trees): Step[] {
  const isHeld = clashesWith(held);
  const remoteById = new Map(remote.map((memory) => [memory.id, memory]));
  const remoteByPath = new Map(remote.map((memory) => [memory.path, memory]));
  const free = base.filter(({ path, id }) => !isHeld(path) && !isHeld(remoteById.get(id ?? '')?.path ?? path));
  const { fileOf, newFiles } = follow(free, local, new Set(base.map(({ path }) => path)));

  const steps = free.flatMap((entry) => stepFor(entry, fileOf.get(entry), remoteById.get(entry.id ?? '')) ?? []);
  const known = new Set(base.map(({ id }) => id));
  const leaving = clashesWith(steps.flatMap((step) => (vacates(step) ? step.base.path : [])));
  for (const file of newFiles) {
    const twin = remoteByPath.get(file.path);
    // Another file stands for that memory until its own step has been taken.
    if (twin && known.has(twin.id)) continue;
    steps.push(twin?.sha === file.sha ? { type: 'agree', remote: twin } : { type: 'put', local: file });
  }

  const occupied = clashesWith([...local, ...base].map(({ path }) => path));
  for (const memory of remote) {
    if (!known.has(memory.id) && !occupied(memory.path) && !isHeld(memory.path))
      steps.push({ type: 'pull', remote: memory });
  }
  return steps.filter((step) => step.type !== 'put' || step.base !== undefined || !leaving(step.local.path));
}

function stepFor(base: Base, file: Local | undefined, memory: Remote | undefined): Step | undefined {
  const isSame = (one: { path: string; sha: string }, other: { path: string; sha: string }): boolean =>
    one.path === other.path && one.sha === other.sha;

  if (!file) {
    // A memory that has changed since outlives the deletion: once forgotten, it is pulled as a new one.
    return memory && isSame(memory, base) ? { type: 'delete', base, remote: memory } : { type: 'forget', base };
  }
  if (memory && isSame(file, memory)) {
    return isSame(base, memory) && base.versionId === memory.versionId
      ? undefined
      : { type: 'agree', remote: memory, base };
  }
  if (!isSame(file, base)) return { type: 'put', local: file, base };
  return memory?.path === base.path ? { type: 'pull', remote: memory, base } : { type: 'drop', base };
}

/** Whether a step frees a path on the server, which a new file may be waiting for. */
function vacates(step: Step): step is Step & { base: Base } {
  return (
    step.type === 'delete' || (step.type === 'put' && step.base !== undefined && step.base.path !== step.local.path)
  );
}

/** Finds what has become of each file: it is where it was, or has moved, as its text or its `movedFrom` shows. */
function follow(
  base: Base[],
  local: readonly Local[],
  basePaths: Set<string>,
): { fileOf: Map<Base, Local>; newFiles: Local[] } {
  const localByPath = new Map(local.map((file) => [file.path, file]));
  const fileOf = new Map<Base, Local>();
  const missingByPath = new Map<string, Base>();
  const missingBySha = new Map<string, Base[]>();
  for (const entry of base) {
    const file = localByPath.get(entry.path);
    if (file) fileOf.set(entry, file);
    if (file || entry.id === null) continue;
    missingByPath.set(entry.path, entry);
    const twins = missingBySha.get(entry.sha) ?? [];
    twins.push(entry);
    missingBySha.set(entry.sha, twins);
  }

  const claim = (file: Local, entry: Base | undefined): boolean => {
    if (!entry || fileOf.has(entry)) return false;
    fileOf.set(entry, file);
    return true;
  };
  const newFiles = local
    .filter((file) => !basePaths.has(file.path) && !claim(file, missingByPath.get(file.movedFrom ?? '')))
    .filter((file) => !claim(file, missingBySha.get(file.sha)?.pop()));
  return { fileOf, newFiles };
}
