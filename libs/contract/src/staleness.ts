// The hook loads this file, so it uses no schema.

/** What a memory says that it is about. Only a client, which has the repository, can tell whether that still holds. */
export interface Anchor {
  memory_id: string;
  files: string[];
  commit: string | null;
  /** Whether it is in the store of the reader's own project. Any other may be about another repository. */
  of_this_project: boolean;
}

/** How a memory's files stand in one checkout. */
export interface Staleness {
  changed: string[];
  /** Deleted, renamed, or never there. */
  missing: string[];
  /** The clone does not have the memory's commit, so no change could be seen. */
  lacks_commit: boolean;
}

/** In the `_meta` of a tool's result, for `carryover mcp` to check. */
export const ANCHORS_META = 'carryover/anchors';

export const isCommitId = (text: string): boolean => /^[\da-f]{7,64}$/i.test(text);

/** A path that stays inside the checkout, in the one spelling that git gives it. */
export function isRepositoryPath(path: string): boolean {
  return !/[\0\\]/.test(path) && path.split('/').every((name) => !['', '.', '..'].includes(name));
}

const NAME_BYTES = 100;
const NAMES_BYTES = 150;
/** The most that a mark says besides names. */
const WORDING_BYTES = 50;

/** The end of a long path says most. Nothing in it can close a tag or a line. */
function nameOf(path: string): string {
  const characters = Array.from(path.toWellFormed().replace(/[<>"]|[^ -~\u00a0-\u2027\u2030-\u{10ffff}]/gu, '?'));
  if (Buffer.byteLength(characters.join('')) <= NAME_BYTES) return characters.join('');
  let bytes = Buffer.byteLength('…');
  const tail = characters.reverse().filter((character) => (bytes += Buffer.byteLength(character)) <= NAME_BYTES);
  return `…${tail.reverse().join('')}`;
}

export function describeStaleness({ changed, missing }: Staleness): string {
  if (changed.length + missing.length === 0) return 'Not checked: this clone lacks its commit.';
  let bytes = 0;
  const [shownMissing = [], shownChanged = []] = [missing, changed].map((paths) =>
    paths.map(nameOf).filter((name) => (bytes += Buffer.byteLength(`${name}, `)) <= NAMES_BYTES),
  );
  const more = changed.length + missing.length - shownChanged.length - shownMissing.length;
  return [
    'Possibly stale.',
    ...(shownChanged.length > 0 ? [`Changed: ${shownChanged.join(', ')}.`] : []),
    ...(shownMissing.length > 0 ? [`Missing: ${shownMissing.join(', ')}.`] : []),
    ...(more > 0 ? [`And ${more} more.`] : []),
  ].join(' ');
}

/** What a briefing keeps free for a memory that names these files, so that its mark cannot push it over the limit. */
export function bytesForMark(files: string[]): number {
  if (files.length === 0) return 0;
  return ' warning=""'.length + WORDING_BYTES + Math.min(Buffer.byteLength(files.join(', ')), NAMES_BYTES);
}

/** Puts each mark in the tag of its memory. No text inside a briefing can forge such a tag. */
export function markBriefing(briefing: string, marks: Map<string, Staleness>): string {
  return briefing.replace(/^<memory id="(\w+)"/gm, (opening, id: string) => {
    const staleness = marks.get(id);
    return staleness ? `${opening} warning="${describeStaleness(staleness)}"` : opening;
  });
}
