import { createHash, randomBytes } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { open, rename, rm, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { isSameSection, KIND_NAMES, type Batches, type Manifest, type Section } from './format.js';
import { fileFailure } from './lines.js';
import { readManifest, readThrough, type Contents } from './reader.js';

/** Writes the archive's text. It may be called once. */
export type Write = (manifest: Manifest, batches: Batches) => Promise<void>;

async function* textOf(manifest: Manifest, batches: Batches): AsyncGenerator<string> {
  const hash = createHash('sha256');
  const hashed = (values: object[]): string => {
    const text = values.map((value) => `${JSON.stringify(value)}\n`).join('');
    hash.update(text);
    return text;
  };
  yield hashed([manifest]);
  let [current, total] = [undefined as Section | undefined, 0];
  for await (const { rows, ...section } of batches) {
    yield hashed(isSameSection(current, section) ? rows : [section, ...rows]);
    [current, total] = [section, total + rows.length];
  }
  yield `${JSON.stringify({ rows: total, sha256: hash.digest('hex') })}\n`;
}

/** Last night's backup may be replaced. A slip of the hand must not cost any other file. */
async function demandReplaceable(path: string, kind: Manifest['kind']): Promise<void> {
  const found = await stat(path).catch(() => undefined);
  if (!found) return;
  if (!found.isFile())
    throw new Error(`${path} is ${found.isDirectory() ? 'a folder' : 'no ordinary file'}. Name a file.`);
  if (found.size > 0 && (await readManifest(path).catch(() => undefined))?.kind !== kind)
    throw new Error(`${path} exists and is not ${KIND_NAMES[kind]}, so it is not replaced. Choose another name.`);
}

async function syncFolder(path: string): Promise<void> {
  const folder = await open(path);
  await folder.sync().finally(() => folder.close());
}

/** The file gets its name only when it is on the disk and has been read back. */
export async function writeArchive(
  path: string,
  kind: Manifest['kind'],
  fill: (write: Write) => Promise<void>,
  signal?: AbortSignal,
): Promise<Contents> {
  await demandReplaceable(path, kind);
  const draft = `${path}.${randomBytes(4).toString('hex')}.partial`;
  try {
    await (await open(draft, 'wx', 0o600)).close();
    await fill((manifest, batches) =>
      pipeline(textOf(manifest, batches), createGzip({ level: 3 }), createWriteStream(draft, { flush: true }), {
        signal,
      }),
    );
    const contents = await readThrough(draft, signal);
    await rename(draft, path);
    await syncFolder(dirname(path));
    return contents;
  } catch (error) {
    await rm(draft, { force: true }).catch(() => undefined);
    throw fileFailure('write', path, error);
  }
}
