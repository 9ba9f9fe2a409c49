import { byteaArray, textArray, type Tx } from '#libs/platform';
import { blockOf, entryOf, numberOf, pack, unpack } from './blocks.js';

export interface Counts {
  frequencies: Map<string, number>;
  length: number;
}

export interface Reposting {
  number: number;
  /** The terms that it has been posted under. */
  from: string[];
  to: Counts;
}

interface RowKey {
  term: string;
  block: number;
}

type Row = RowKey & { entries: Buffer };
type RowChange = RowKey & { leaving: Set<number>; coming: number[] };

/** All of one term's rows in one collection, as `readEntries` reads them. */
export interface PostingList {
  collectionKey: string;
  term: string;
  list: Buffer;
}

const column = <Item, Key extends keyof Item>(items: Item[], key: Key): Item[Key][] => items.map((item) => item[key]);

function byRow(repostings: Reposting[]): RowChange[] {
  const changes = new Map<string, RowChange>();
  const changeOf = (term: string, block: number): RowChange => {
    const name = `${block} ${term}`;
    const change = changes.get(name) ?? { term, block, leaving: new Set(), coming: [] };
    changes.set(name, change);
    return change;
  };
  for (const { number, from, to } of repostings) {
    const block = blockOf(number);
    for (const term of from) changeOf(term, block).leaving.add(number);
    for (const [term, frequency] of to.frequencies)
      changeOf(term, block).coming.push(entryOf(number, frequency, to.length));
  }
  return [...changes.values()];
}

// Here and below, each lateral subquery has a LIMIT or an aggregate, so the planner cannot trade its lookups for a scan.
async function readRows(tx: Tx, collectionKey: string, keys: RowKey[]): Promise<number[][]> {
  if (keys.length === 0) return [];
  // As one value, each row after its size: taking in a hundred rows would cost more than finding them.
  const [found] = await tx.sql<{ rows: Buffer }>`
    SELECT string_agg(coalesce(int4send(octet_length(entries)) || entries, int4send(0)), '' ORDER BY place) AS rows
      FROM unnest(${textArray(column(keys, 'term'))}::text[], ${column(keys, 'block')}::int[]) WITH ORDINALITY k(term, block, place)
      LEFT JOIN LATERAL (SELECT entries FROM search_postings
                          WHERE collection_key = ${collectionKey} AND term = k.term AND block = k.block LIMIT 1) p ON true`;
  const rows = found?.rows ?? Buffer.of();
  let end = 0;
  return keys.map(() => {
    const start = end + 4;
    end = start + rows.readInt32BE(end);
    return unpack(rows.subarray(start, end));
  });
}

function writeRows(tx: Tx, collectionKey: string, rows: Row[], mode: 'append' | 'replace'): void {
  if (rows.length === 0) return;
  tx.defer`
    INSERT INTO search_postings AS p (tenant_id, collection_key, term, block, entries)
    SELECT ${tx.tenantId}, ${collectionKey}, *
      FROM unnest(${textArray(column(rows, 'term'))}::text[], ${column(rows, 'block')}::int[], ${byteaArray(column(rows, 'entries'))}::bytea[])
    ON CONFLICT (tenant_id, collection_key, term, block) DO UPDATE
       SET entries = CASE WHEN ${mode === 'append'} THEN p.entries || excluded.entries ELSE excluded.entries END`;
}

function deleteRows(tx: Tx, collectionKey: string, keys: RowKey[]): void {
  if (keys.length === 0) return;
  tx.defer`
    DELETE FROM search_postings WHERE ctid = ANY(ARRAY(
      SELECT (SELECT ctid FROM search_postings WHERE collection_key = ${collectionKey} AND term = k.term AND block = k.block)
        FROM unnest(${textArray(column(keys, 'term'))}::text[], ${column(keys, 'block')}::int[]) k(term, block)))`;
}

/** Writes only the rows that differ. The collection's lock is held. */
export async function repost(tx: Tx, collectionKey: string, repostings: Reposting[]): Promise<void> {
  const changes = byRow(repostings);
  const touched = changes.filter(({ leaving }) => leaving.size > 0);
  const stored = await readRows(tx, collectionKey, touched);
  const [replaced, emptied]: [Row[], RowKey[]] = [[], []];
  for (const [index, { term, block, leaving, coming }] of touched.entries()) {
    const [after, left]: [number[], number[]] = [[...coming], []];
    for (const entry of stored[index] ?? []) (leaving.has(numberOf(block, entry)) ? left : after).push(entry);
    if (left.length === coming.length && coming.every((entry) => left.includes(entry))) continue;
    if (after.length === 0) emptied.push({ term, block });
    else replaced.push({ term, block, entries: pack(after) });
  }
  const appended = changes
    .filter(({ leaving }) => leaving.size === 0)
    .map(({ term, block, coming }) => ({ term, block, entries: pack(coming) }));
  writeRows(tx, collectionKey, appended, 'append');
  writeRows(tx, collectionKey, replaced, 'replace');
  deleteRows(tx, collectionKey, emptied);
}

/** With `prefix`, a term's list is that of every term that starts so, and may name a document more than once. */
export function readLists(
  tx: Tx,
  collectionIds: string[],
  terms: string[],
  match: 'exact' | 'prefix',
): Promise<PostingList[]> {
  const lasts = terms.map((term) => (match === 'prefix' ? `${term}\u{10ffff}` : term));
  return tx.sql<PostingList>`
    SELECT c.key AS collection_key, t.term, p.list
      FROM search_collections c, unnest(${terms}::text[], ${lasts}::text[]) t(term, last),
           LATERAL (SELECT string_agg(int4send(block) || int4send(octet_length(entries)) || entries, '') AS list
                      FROM search_postings WHERE collection_key = c.key AND term BETWEEN t.term AND t.last) p
     WHERE c.id = ANY(${collectionIds}) AND p.list IS NOT NULL`;
}
