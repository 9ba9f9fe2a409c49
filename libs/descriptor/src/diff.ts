import { canonicalJson } from '#libs/contract';

export interface Change {
  /** An item of a list is named by what identifies it, as in `requires[warehouse].timeout`. */
  field: string;
  change: 'added' | 'removed' | 'changed' | 'reordered';
  from?: unknown;
  to?: unknown;
}

type Fields = Record<string, unknown>;

const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** A model, a probe, a store or a pattern. */
function nameOf(item: unknown): string {
  if (!isFields(item)) return String(item);
  return [item.provider, item.id, item.name, item.memory_store_id].filter((part) => typeof part === 'string').join('/');
}

function diffFields(field: string, from: Fields, to: Fields): Change[] {
  const keys = [...new Set([...Object.keys(from), ...Object.keys(to)])].sort();
  return keys.flatMap((key) => diffAt(field ? `${field}.${key}` : key, from[key], to[key]));
}

function diffLists(field: string, from: unknown[], to: unknown[]): Change[] {
  const byName = (items: unknown[]) => new Map(items.map((item) => [nameOf(item), item]));
  const [before, after] = [byName(from), byName(to)];
  if (before.size < from.length || after.size < to.length) return [{ field, change: 'changed', from, to }];

  const changes = [...new Set([...before.keys(), ...after.keys()])].flatMap((name) => {
    const [old, next] = [before.get(name), after.get(name)];
    return diffAt(isFields(old ?? next) ? `${field}[${name}]` : field, old, next);
  });
  const kept = [...before.keys()].filter((name) => after.has(name));
  const order = [...after.keys()].filter((name) => before.has(name));
  const moved = kept.some((name, index) => name !== order[index]);
  return moved ? [...changes, { field, change: 'reordered', from: kept, to: order }] : changes;
}

function diffAt(field: string, from: unknown, to: unknown): Change[] {
  if (canonicalJson(from) === canonicalJson(to)) return [];
  if (Array.isArray(from) && Array.isArray(to)) return diffLists(field, from, to);
  const [before = {}, after = {}] = [from, to];
  const inner = isFields(before) && isFields(after) ? diffFields(field, before, after) : [];
  if (inner.length > 0) return inner;
  if (from === undefined) return [{ field, change: 'added', to }];
  return [to === undefined ? { field, change: 'removed', from } : { field, change: 'changed', from, to }];
}

/** Empty just when the two are the same revision: the order of keys does not count, and that of a list does. */
export const diffDescriptors = (from: Fields, to: Fields): Change[] => diffFields('', from, to);

export function describeChange({ field, change, from, to }: Change): string {
  if (change === 'added') return `+ ${field}: ${canonicalJson(to)}`;
  if (change === 'removed') return `- ${field}: ${canonicalJson(from)}`;
  return `~ ${field}${change === 'reordered' ? ' (order)' : ''}: ${canonicalJson(from)} -> ${canonicalJson(to)}`;
}
