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

/** Counts those of `paths` that a file at a path would be at, above or below. */
function clashesWith(paths: Iterable<string>): (path: string) => number {
  const files = new Set(paths);
  if (files.size === 0) return () => 0;
  const below = new Map<string, number>();
  for (const file of files) for (const folder of ancestorsOf(file)) below.set(folder, (below.get(folder) ?? 0) + 1);
  return (path) => (below.get(path) ?? 0) + [path, ...ancestorsOf(path)].filter((each) => files.has(each)).length;
}

/**
 * The steps that can be taken now, in any order. One that must wait for another is left for the next plan, so a caller
 * plans again until nothing is left that it will do.
 */
export function plan({ base, local, remote, held = new Set() }: Trees): Step[] {
  const isHeld = clashesWith(held);
  const remoteById = new Map(remote.map((memory) => [memory.id, memory]));
  const { fileOf, newFiles } = follow(
    base.filter(({ path }) => !isHeld(path)),
    local.filter(({ path }) => !isHeld(path)),
  );

  const steps: Step[] = [];
  for (const [entry, file] of fileOf) {
    const step = stepFor(entry, file, remoteById.get(entry.id ?? ''));
    if (step) steps.push(step);
  }
  const known = new Set(base.map(({ id }) => id));
  const remoteByPath = new Map(newFiles.length > 0 ? remote.map((memory) => [memory.path, memory]) : []);
  for (const file of newFiles) {
    const twin = remoteByPath.get(file.path);
    // Another file stands for that memory until its own step has been taken.
    if (twin && known.has(twin.id)) continue;
    steps.push(twin?.sha === file.sha ? { type: 'agree', remote: twin } : { type: 'put', local: file });
  }

  const unknown = remote.filter(({ id, path }) => !known.has(id) && !isHeld(path));
  const occupied = clashesWith(unknown.length > 0 ? [...local, ...base].map(({ path }) => path) : []);
  for (const memory of unknown) if (!occupied(memory.path)) steps.push({ type: 'pull', remote: memory });
  return withoutWaiting(steps, remoteById);
}

/** A file waits for its path on the server while another memory is about to leave that. */
function withoutWaiting(steps: Step[], remoteById: Map<string, Remote>): Step[] {
  const leavers = steps.filter(vacates);
  const leaving = clashesWith(leavers.map(({ base }) => base.path));
  const ready = steps.filter((step) => {
    if (step.type !== 'put' || step.base?.path === step.local.path) return true;
    return leaving(step.local.path) === clashesWith(step.base ? [step.base.path] : [])(step.local.path);
  });
  const [first] = leavers;
  if (!first || ready.some(vacates)) return ready;
  // Moves that wait for each other in a ring: one gives up its id, and is sent as a new file.
  return [...ready, stepForMissing(first.base, remoteById.get(first.base.id ?? ''))];
}

const isSame = (one: Local, other: Local): boolean => one.path === other.path && one.sha === other.sha;

/** A memory that has changed since outlives the deletion: once forgotten, it is pulled as a new one. */
function stepForMissing(base: Base, memory: Remote | undefined): Step {
  return memory && isSame(memory, base) ? { type: 'delete', base, remote: memory } : { type: 'forget', base };
}

function stepFor(base: Base, file: Local | undefined, memory: Remote | undefined): Step | undefined {
  if (!file) return stepForMissing(base, memory);
  if (memory && isSame(file, memory)) {
    return isSame(base, memory) && base.versionId === memory.versionId
      ? undefined
      : { type: 'agree', remote: memory, base };
  }
  if (!isSame(file, base)) return { type: 'put', local: file, base };
  return memory?.path === base.path ? { type: 'pull', remote: memory, base } : { type: 'drop', base };
}

/** Whether a step frees a path on the server, which a new file may be waiting for. */
export function vacates(step: Step): step is Step & { base: Base } {
  return (
    step.type === 'delete' || (step.type === 'put' && step.base !== undefined && step.base.path !== step.local.path)
  );
}

/** Finds what has become of each file: it is where it was, or has moved, as its text or its `movedFrom` shows. */
function follow(base: Base[], local: readonly Local[]): { fileOf: Map<Base, Local | undefined>; newFiles: Local[] } {
  const unclaimed = new Map(local.map((file) => [file.path, file]));
  const fileOf = new Map<Base, Local | undefined>();
  const missingByPath = new Map<string, Base>();
  const missingBySha = new Map<string, Base[]>();
  for (const entry of base) {
    const file = unclaimed.get(entry.path);
    unclaimed.delete(entry.path);
    fileOf.set(entry, file);
    if (file || entry.id === null) continue;
    missingByPath.set(entry.path, entry);
    const twins = missingBySha.get(entry.sha) ?? [];
    twins.push(entry);
    missingBySha.set(entry.sha, twins);
  }

  const claim = (file: Local, entry: Base | undefined): boolean => {
    if (!entry || fileOf.get(entry)) return false;
    fileOf.set(entry, file);
    return true;
  };
  const newFiles = [...unclaimed.values()]
    .filter((file) => !claim(file, missingByPath.get(file.movedFrom ?? '')))
    .filter((file) => !claim(file, missingBySha.get(file.sha)?.pop()));
  return { fileOf, newFiles };
}
