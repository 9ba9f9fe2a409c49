import { z } from 'zod';
import { LIMITS } from './limits.js';

/** Text that Postgres stores unchanged: it refuses NUL, and silently replaces a lone surrogate. */
export function text(max: number) {
  return z
    .string()
    .max(max, { error: `is longer than the limit of ${max} characters`, abort: true })
    .refine((value) => !value.includes('\0'), 'must not contain NUL')
    .refine((value) => value.isWellFormed(), 'must not contain a lone surrogate');
}

/** One line that is not empty. */
export function label(max: number = LIMITS.name) {
  return text(max)
    .min(1, 'must not be empty')
    .refine((value) => !/\p{Cc}/u.test(value), 'must not contain control characters');
}

/** The length is checked first, so an oversized list is refused without looking at its items. */
export function list<Item extends z.ZodType>(item: Item, max: number) {
  const error = `has more than the limit of ${max} items`;
  return z.preprocess(
    (value, context) => {
      if (Array.isArray(value) && value.length > max) context.addIssue({ code: 'custom', message: error });
      return value;
    },
    z.array(item).max(max, error),
  ) as z.ZodType<z.output<Item>[], z.input<Item>[]>;
}

/** An id in a request. One of the wrong shape is not invalid: like any other unknown id, it is not found. */
export const Id = label(128);

export const Timestamp = z.iso
  .datetime({ offset: true, error: 'must be an RFC 3339 time, such as 2026-01-31T09:00:00Z' })
  .refine((value) => Date.parse(value) >= 0, 'must not be before 1970')
  .refine((value) => Date.parse(value) < Date.UTC(10_000, 0), 'must not be after 9999');

/** A field of the Managed Agents API that we lack. It may be left out or empty, and is otherwise refused by name. */
export function unsupported(feature: string) {
  const isEmpty = (value: unknown): boolean => (value ?? null) === null || (Array.isArray(value) && value.length === 0);
  return z.unknown().refine(isEmpty, `Carryover does not support ${feature}`).optional();
}

/** A boolean in a query string. */
export const Flag = z.stringbool({ error: 'must be true or false' });

/** A query parameter that may be repeated, as in `types[]=a&types[]=b`. */
export function repeated<Item extends z.ZodType>(item: Item) {
  return z.preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(item));
}

/** As in `list`, the count is checked first. */
function pairs<Value extends z.ZodType>(value: Value, max: number) {
  return z.preprocess(
    (given, context) => {
      const tooMany = typeof given === 'object' && given !== null && Object.keys(given).length > max;
      if (tooMany)
        context.addIssue({ code: 'custom', message: `has more than the limit of ${LIMITS.metadataPairs} pairs` });
      return given;
    },
    z.record(text(LIMITS.metadataKey).min(1), value),
  );
}

export const Metadata = pairs(text(LIMITS.metadataValue), LIMITS.metadataPairs);
export type Metadata = z.infer<typeof Metadata>;

/** `null` drops a key, so a patch may drop every pair and add as many. */
export const MetadataPatch = pairs(text(LIMITS.metadataValue).nullable(), 2 * LIMITS.metadataPairs);
export type MetadataPatch = z.infer<typeof MetadataPatch>;

/** A whole number in a query string, whose highest value is one of the limits. */
export function upToLimit(least: number, most: number) {
  const error = `must be a whole number from ${least} to the limit of ${most}`;
  return z.coerce.number({ error }).int(error).min(least, error).max(most, error);
}

/** The fields that every list takes. Spread them into its query schema. */
export function paging(defaultLimit = 20, maxLimit = 100) {
  return {
    limit: upToLimit(1, maxLimit).default(defaultLimit),
    page: text(8192).optional(),
  };
}

export function pageOf<Item extends z.ZodType>(item: Item) {
  return z.object({ data: z.array(item), next_page: z.string().nullable() });
}

export interface Page<Item> {
  data: Item[];
  next_page: string | null;
}

export const createdAtFilters = {
  'created_at[gt]': Timestamp.optional(),
  'created_at[gte]': Timestamp.optional(),
  'created_at[lt]': Timestamp.optional(),
  'created_at[lte]': Timestamp.optional(),
};
export type CreatedAtFilters = z.infer<z.ZodObject<typeof createdAtFilters>>;
