// The format of postings. An entry is 24 bits: the document's place in its block (9), how often it has the term (7), and
// its length on a logarithmic scale (8). So a query scores every document from its terms' rows alone. A row's entries
// are in no order.

const BLOCK = 512;
const ENTRY_BYTES = 3;
const MOST_FREQUENCY = 127;
/** Steps of 6%, which BM25 does not notice. Most edits then leave the length, and so most postings, as they were. */
const LENGTH_SCALE = 16;

export const blockOf = (number: number): number => Math.floor(number / BLOCK);

/** By the last byte of an entry. */
export const LENGTHS = Array.from({ length: 256 }, (_, step) => Math.expm1(step / LENGTH_SCALE));

export function entryOf(number: number, frequency: number, length: number): number {
  const step = Math.min(Math.round(Math.log1p(length) * LENGTH_SCALE), LENGTHS.length - 1);
  return ((number % BLOCK) << 15) | (Math.min(frequency, MOST_FREQUENCY) << 8) | step;
}

export const numberOf = (block: number, entry: number): number => block * BLOCK + (entry >> 15);
export const frequencyOf = (entry: number): number => (entry >> 8) & MOST_FREQUENCY;
export const lengthStepOf = (entry: number): number => entry & 0xff;

export function pack(entries: number[]): Buffer {
  const bytes = Buffer.allocUnsafe(entries.length * ENTRY_BYTES);
  let at = 0;
  for (const entry of entries) {
    bytes[at++] = entry >> 16;
    bytes[at++] = entry >> 8;
    bytes[at++] = entry;
  }
  return bytes;
}

const entryAt = (bytes: Buffer, at: number): number =>
  ((bytes[at] ?? 0) << 16) | ((bytes[at + 1] ?? 0) << 8) | (bytes[at + 2] ?? 0);

export function unpack(bytes: Buffer): number[] {
  const entries: number[] = [];
  for (let at = 0; at < bytes.length; at += ENTRY_BYTES) entries.push(entryAt(bytes, at));
  return entries;
}

/** No list holds more entries than this. */
export const capacityOf = (list: Buffer): number => Math.floor(list.length / ENTRY_BYTES);

/**
 * Reads rows that a query has joined, each as its block and its size (4 bytes each) and then its entries. Fills the two
 * arrays from the place `from` on, with `offset` added to each number, and gives the place after the last.
 */
export function readEntries(
  list: Buffer,
  offset: number,
  numbers: Int32Array,
  entries: Int32Array,
  from: number,
): number {
  let place = from;
  for (let at = 0; at < list.length;) {
    const block = list.readInt32BE(at);
    const end = at + 8 + list.readInt32BE(at + 4);
    for (at += 8; at < end; at += ENTRY_BYTES) {
      const entry = ((list[at] ?? 0) << 16) | ((list[at + 1] ?? 0) << 8) | (list[at + 2] ?? 0);
      numbers[place] = offset + numberOf(block, entry);
      entries[place++] = entry;
    }
  }
  return place;
}
