import { capacityOf, readEntries } from '../store/blocks.js';
import type { PostingList } from '../store/postings.js';
import type { Corpus, Section } from './corpus.js';

/** The documents of a corpus that have one term, each with its entry. */
export interface Occurrences {
  slots: Int32Array;
  entries: Int32Array;
  /** Where in those each section's lie. */
  runs: { section: Section; start: number; end: number }[];
}

/** From the term's list in each collection. A search goes through every entry, so the loops are plain ones. */
export function occurrencesOf({ sections }: Corpus, lists: PostingList[], mayRepeat: boolean): Occurrences {
  const sources = sections.flatMap((section) =>
    lists.filter(({ collectionKey }) => collectionKey === section.key).map(({ list }) => ({ section, list })),
  );
  const capacity = sources.reduce((sum, { list }) => sum + capacityOf(list), 0);
  const [slots, entries] = [new Int32Array(capacity), new Int32Array(capacity)];
  const runs: Occurrences['runs'] = [];
  let end = 0;
  for (const { section, list } of sources) {
    const start = end;
    end = readEntries(list, section.first, slots, entries, start);
    if (section.visible || mayRepeat)
      end = start + keepVisible(section, slots.subarray(start, end), entries.subarray(start, end));
    runs.push({ section, start, end });
  }
  return { slots: slots.subarray(0, end), entries: entries.subarray(0, end), runs };
}

/** Moves the first entry of each document that counts to the front, and gives how many those are. */
function keepVisible({ first, size, visible }: Section, slots: Int32Array, entries: Int32Array): number {
  const wanted = visible?.slice() ?? new Uint8Array(size).fill(1);
  let kept = 0;
  for (let index = 0; index < slots.length; index++) {
    const slot = slots[index] ?? 0;
    if (wanted[slot - first] !== 1) continue;
    wanted[slot - first] = 0;
    slots[kept] = slot;
    entries[kept++] = entries[index] ?? 0;
  }
  return kept;
}
