import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import { ApiClient } from '#libs/client';
import { createDatabase } from './database.js';
import { FURNISHED_ENV } from './furnished.js';
import { World } from './world.js';

/** The lines of an archive, read as docs/export-format.md tells a stranger to. */
export function linesIn(file: string) {
  return gunzipSync(readFileSync(file)).toString().trimEnd().split('\n');
}

/** A changed archive with a right checksum, as another program or another version would write it. */
export function rewrite(from: string, to: string, change: (values) => unknown) {
  const values = linesIn(from)
    .slice(0, -1)
    .map((line) => JSON.parse(line));
  change(values);
  const text = values.map((value) => `${JSON.stringify(value)}\n`).join('');
  const end = { rows: values.filter(Array.isArray).length, sha256: createHash('sha256').update(text).digest('hex') };
  writeFileSync(to, gzipSync(`${text}${JSON.stringify(end)}\n`));
  return to;
}

/** A database that nothing has touched, under an owner of its own, for which servers can be started later. */
export async function emptyWorld(env = {}, serverUrl?: string) {
  const world = new World({ env: { ...FURNISHED_ENV, ...env } });
  world.database = await createDatabase(serverUrl);
  return world;
}

export function follow({ url, key }: { url: string; key: string }, session: string, headers = {}) {
  return new ApiClient({ url, key }).stream(`${session}/events/stream`, {}, { headers });
}
