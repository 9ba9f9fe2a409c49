// Harnesses change their formats without notice, so every field is read as if it might be missing or of another type.

export type Fields = Record<string, unknown>;

export function fieldsOf(value: unknown): Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as Fields) : {};
}

export function itemsOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** Undefined for an empty string too. */
export function stringOf(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function timeOf(value: unknown): string | undefined {
  const time = Date.parse(stringOf(value) ?? '');
  return time >= 0 && time < Date.UTC(10_000, 0) ? new Date(time).toISOString() : undefined;
}

/** A record's `timestamp`, in milliseconds. NaN if it has none. */
export const timeIn = ({ timestamp }: Fields): number => Date.parse(stringOf(timestamp) ?? '');

/** Of an object, or of one that is spelled as JSON. */
export function parsedFields(value: unknown): Fields {
  try {
    return fieldsOf(typeof value === 'string' ? JSON.parse(value) : value);
  } catch {
    return {};
  }
}
