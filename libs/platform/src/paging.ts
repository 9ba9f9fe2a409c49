import { z } from 'zod';
import { Id, Timestamp, type CreatedAtFilters, type Page } from '#libs/contract';
import { AppError } from './errors.js';

// Lists page by key, never by offset: a row written between two pages must not make the second skip another.

export function writeCursor(key: unknown): string {
  return Buffer.from(JSON.stringify(key)).toString('base64url');
}

/** Reads a `page` parameter back into the key that it was written from. */
export function readCursor<Key>(page: string | undefined, key: z.ZodType<Key>, name = 'page'): Key | undefined {
  if (!page) return undefined;
  try {
    return key.parse(JSON.parse(Buffer.from(page, 'base64url').toString()));
  } catch {
    throw new AppError('invalid_request', { message: `${name}: is not a \`next_page\` value of this list` });
  }
}

/** Makes a page from a query that asked for `limit + 1` rows. */
export function toPage<Row>(rows: Row[], limit: number, keyOf: (last: Row) => unknown): Page<Row> {
  const data = rows.slice(0, limit);
  const last = rows.length > limit ? data.at(-1) : undefined;
  return { data, next_page: last ? writeCursor(keyOf(last)) : null };
}

export function mapPage<Row, Item>(page: Page<Row>, map: (row: Row) => Item): Page<Item> {
  return { data: page.data.map((row) => map(row)), next_page: page.next_page };
}

export function timeRange(filters: CreatedAtFilters): Record<'gt' | 'gte' | 'lt' | 'lte', Date | undefined> {
  const time = (value: string | undefined): Date | undefined => (value ? new Date(value) : undefined);
  return {
    gt: time(filters['created_at[gt]']),
    gte: time(filters['created_at[gte]']),
    lt: time(filters['created_at[lt]']),
    lte: time(filters['created_at[lte]']),
  };
}

const CreationKey = z.tuple([Timestamp.transform((time) => new Date(time)), Id]);

interface CreationQuery extends CreatedAtFilters {
  limit: number;
  page?: string;
  order?: 'asc' | 'desc';
}

/**
 * Pages any model by its creation time, newest first unless the query says otherwise. Spread `args` into `findMany`
 * with `where` among its conditions, and hand the rows to `toPage`.
 */
export function byCreation(query: CreationQuery) {
  const { limit, order = 'desc' } = query;
  const [createdAt, id] = readCursor(query.page, CreationKey) ?? [];
  const [from, past] = order === 'desc' ? (['lte', 'lt'] as const) : (['gte', 'gt'] as const);
  const rest = createdAt && {
    createdAt: { [from]: createdAt },
    OR: [{ createdAt: { [past]: createdAt } }, { id: { [past]: id } }],
  };
  return {
    where: { AND: [{ createdAt: timeRange(query) }, rest ?? {}] },
    args: { orderBy: [{ createdAt: order }, { id: order }], take: limit + 1 },
    toPage: <Row extends { createdAt: Date; id: string }>(rows: Row[]): Page<Row> =>
      toPage(rows, limit, (last) => [last.createdAt, last.id]),
  };
}
