// Reads and writes the rows of any place. Names in these statements come from `PLACES`, and values are parameters.
import type { Mask, Tx } from '#libs/platform';
import type { Place } from './places.js';

/** By column. JSON is parsed, and the key's columns are text. */
export type Values = Record<string, unknown>;

const PAGE_ROWS = 500;
const PAGE_BYTES = 4 * 1024 * 1024;

function run<Row>(tx: Tx, statement: string, values: unknown[]): Promise<Row[]> {
  const parts = statement.split('?');
  return tx.sql<Row>(Object.assign(parts, { raw: parts }), ...values);
}

const keyIn = ({ key }: Place, row: Values): unknown[] => key.map((name) => row[name]);
const compared = ({ key }: Place, operator: string): string =>
  `(${key.join()}) ${operator} (${key.map(() => '?').join()})`;
const namesIn = ({ key, also = [], columns }: Place): string[] => [
  ...new Set([...key, ...also, ...Object.keys(columns)]),
];

const asText = ({ columns }: Place, name: string): string =>
  columns[name] === 'list' ? `to_json(${name})::text` : `${name}::text`;

async function select(tx: Tx, place: Place, source: string, values: unknown[]): Promise<Values[]> {
  const names = namesIn(place);
  const fields = names.map((name, index) => `${asText(place, name)} AS c${index}`);
  const rows = await run<Record<string, string | null>>(tx, `SELECT ${fields.join()} FROM ${source}`, values);
  const read = (name: string, text: string | null = null): unknown =>
    text === null || (place.columns[name] ?? 'text') === 'text' ? text : JSON.parse(text);
  return rows.map((row) => Object.fromEntries(names.map((name, index) => [name, read(name, row[`c${index}`])])));
}

/** The rows that follow `last`, bounded in number and size. */
export function readPage(tx: Tx, place: Place, last: Values | undefined): Promise<Values[]> {
  const order = place.key.join();
  const size = Object.keys(place.columns)
    .map((name) => `coalesce(octet_length(${name}::text), 0)`)
    .join(' + ');
  const source = `(
    SELECT *, sum(${size}) OVER (ORDER BY ${order} ROWS UNBOUNDED PRECEDING) - (${size}) AS bytes_before
      FROM (SELECT ${namesIn(place).join()} FROM ${place.table} WHERE ${last ? compared(place, '>') : 'true'}
             ORDER BY ${order} LIMIT ${PAGE_ROWS}) next) page
    WHERE bytes_before < ${PAGE_BYTES} ORDER BY ${order}`;
  return select(tx, place, source, last ? keyIn(place, last) : []);
}

/** As it is now, if it is still there. */
export async function lockRow(tx: Tx, place: Place, row: Values): Promise<Values | undefined> {
  const source = `${place.table} WHERE ${compared(place, '=')} FOR NO KEY UPDATE`;
  return (await select(tx, place, source, keyIn(place, row)))[0];
}

/** The new values of the columns that the mask changes. */
export function changesIn({ columns }: Place, row: Values, mask: Mask): Values {
  const masked = Object.keys(columns).map((name) => [name, mask(row[name])] as const);
  return Object.fromEntries(masked.filter(([name, value]) => value !== row[name]));
}

export async function updateRow(tx: Tx, place: Place, row: Values, changes: Values): Promise<void> {
  const names = Object.keys(changes);
  const values = names.map((name) => (place.columns[name] === 'json' ? JSON.stringify(changes[name]) : changes[name]));
  const assignments = names.map((name) => `${name} = ?`).join();
  await run(tx, `UPDATE ${place.table} SET ${assignments} WHERE ${compared(place, '=')}`, [
    ...values,
    ...keyIn(place, row),
  ]);
}
