import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { breakingChanges, type Surface } from './breaking.js';

const WIDTH = 160;

/** JSON with whatever fits on one line. Names are sorted, so that moving code changes nothing. */
function format(value: unknown, indent = ''): string {
  const line = JSON.stringify(value);
  if (line.length <= WIDTH || typeof value !== 'object') return line;
  const inner = `${indent} `;
  if (Array.isArray(value)) return `[\n${value.map((item) => inner + format(item, inner)).join(',\n')}\n${indent}]`;
  const fields = Object.keys(value!)
    .toSorted()
    .map((name) => `${inner}${JSON.stringify(name)}: ${format(value![name], inner)}`);
  return `{\n${fields.join(',\n')}\n${indent}}`;
}

/** Gives what would break. With `refresh`, all the files are rewritten if nothing would, and otherwise none. */
export function checkSnapshots(folder: string, surfaces: Record<string, Surface>, { refresh = false } = {}) {
  const snapshots = Object.entries(surfaces).map(([name, surface]) => ({
    path: join(folder, `${name}.json`),
    now: JSON.parse(JSON.stringify(surface)),
  }));
  const faults = snapshots.flatMap(({ path, now }) =>
    refresh && !existsSync(path) ? [] : breakingChanges(JSON.parse(readFileSync(path, 'utf8')), now),
  );
  if (refresh && faults.length === 0) for (const { path, now } of snapshots) writeFileSync(path, `${format(now)}\n`);
  return faults;
}
