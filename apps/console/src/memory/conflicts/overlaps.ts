/** As the server marks one in a proposal. */
const OVERLAP = /^<{7} current\n(.*?)^>{7} conflict(?:\n|$)/gms;
const DIVIDER = /^={7}\n/m;

export interface Overlap {
  line: number;
  /** The whole text with one side or both in its place. Nothing if a side has a line like the divider, as a heading may. */
  taken?: Record<'current' | 'refused' | 'both', string>;
}

/** How many a text has left, and the first of them. */
export function findOverlaps(text: string): { count: number; first?: Overlap } {
  const found = [...text.matchAll(OVERLAP)];
  if (!found[0]) return { count: 0 };
  const { 0: whole, 1: inside = '', index } = found[0];
  const [before, after] = [text.slice(0, index), text.slice(index + whole.length)];
  const first: Overlap = { line: before.split('\n').length };
  const [current, refused, ...more] = inside.split(DIVIDER);
  if (refused !== undefined && more.length === 0) {
    first.taken = {
      current: before + current + after,
      refused: before + refused + after,
      both: before + current + refused + after,
    };
  }
  return { count: found.length, first };
}
