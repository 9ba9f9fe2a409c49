import { ID_PREFIXES } from '#libs/contract';

/** Gives a value without some strings, in its keys too. It is the very same value if it held none. */
export interface Mask {
  <Value>(value: Value): Value;
  /** The length of the longest of them. */
  readonly longest: number;
}

export const NO_MASK: Mask = Object.assign(<Value>(value: Value): Value => value, { longest: 0 });

/** Rows name each other by these, so one stays whole even if a part of it is erased. */
const OWN_ID = new RegExp(`^(?:sevt|${Object.values(ID_PREFIXES).join('|')})_[0-9a-z]{24}(?:_[mt]?\\d+)?$`);
const MOST_PASSES = 8;

export function maskOf(replace: (text: string) => string, longest: number): Mask {
  function inText(text: string): string {
    let current = text;
    // The mark, with what stands beside it, may spell the string again.
    for (let pass = 0; pass < MOST_PASSES; pass++) {
      const next = replace(current);
      if (next === current) break;
      current = next;
    }
    return current === text || OWN_ID.test(text) ? text : current;
  }

  function visit(value: unknown): unknown {
    if (typeof value === 'string') return inText(value);
    if (typeof value === 'number') return inText(String(value)) === String(value) ? value : inText(String(value));
    if (typeof value !== 'object' || value === null || value instanceof Date) return value;
    const parts: unknown[] = Array.isArray(value) ? value : Object.entries(value);
    const masked = parts.map(visit);
    if (masked.every((part, index) => Object.is(part, parts[index]))) return value;
    return Array.isArray(value) ? masked : Object.fromEntries(masked as [string, unknown][]);
  }

  return Object.assign(<Value>(value: Value): Value => visit(value) as Value, { longest });
}
