import type { Occurrence } from '#libs/contract';
import type { Place } from './places.js';
import type { Values } from './rows.js';

/** Where a string has been found: ids and the names of fields, and no text. */
export class Findings {
  private readonly byObject = new Map<string, Occurrence>();
  private readonly seen = new Set<string>();
  readonly versionIds: string[] = [];

  add({ table, key, subject = key[0] ?? '', isKept }: Place, row: Values, fields: string[]): void {
    const name = JSON.stringify([table, ...key.map((column) => row[column])]);
    if (this.seen.has(name)) return;
    this.seen.add(name);
    if (table === 'memory_versions') this.versionIds.push(String(row.id));

    const id = String(row[subject]);
    const known = this.byObject.get(`${table} ${id}`);
    this.byObject.set(`${table} ${id}`, {
      place: table,
      id,
      fields: [...new Set([...(known?.fields ?? []), ...fields])],
      rows: (known?.rows ?? 0) + 1,
      erasable: !isKept,
    });
  }

  get rows(): number {
    return this.seen.size;
  }

  /** What cannot be erased comes first, so that no cut hides it. */
  get occurrences(): Occurrence[] {
    return [...this.byObject.values()].sort((a, b) => Number(a.erasable) - Number(b.erasable));
  }

  idsIn(...tables: string[]): string[] {
    return [...this.byObject.values()].filter(({ place }) => tables.includes(place)).map(({ id }) => id);
  }
}
