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
async function findReplaceable(path: string, kind: Manifest['kind']): Promise<Manifest | undefined> {
  const found = await stat(path).catch(() => undefined);
  if (!found) return undefined;
  if (!found.isFile())
    throw new Error(`${path} is ${found.isDirectory() ? 'a folder' : 'no ordinary file'}. Name a file.`);
  if (found.size === 0) return undefined;
  const earlier = await readManifest(path).catch(() => undefined);
  if (earlier?.kind === kind) return earlier;
  throw new Error(`${path} exists and is not ${KIND_NAMES[kind]}, so it is not replaced. Choose another name.`);
}

/** As when `backup` is typed for `restore`, or the name is that of a deleted tenant's last export. */
function demandSameOrigin(path: string, earlier: Manifest, { tenants }: Manifest): void {
  const [first] = earlier.tenants;
  const ids = new Set(tenants.map(({ id }) => id));
  if (!first || earlier.tenants.some(({ id }) => ids.has(id))) return;
  const whose =
    earlier.kind === 'backup' ? `another installation, with the tenant ${first.slug}` : `another tenant, ${first.slug}`;
  throw new Error(`${path} is of ${whose}, so it is not replaced. Choose another name.`);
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
  const earlier = await findReplaceable(path, kind);
  const draft = `${path}.${randomBytes(4).toString('hex')}.partial`;
  try {
    await (await open(draft, 'wx', 0o600)).close();
    await fill(async (manifest, batches) => {
      if (earlier) demandSameOrigin(path, earlier, manifest);
      const file = createWriteStream(draft, { flush: true });
      await pipeline(textOf(manifest, batches), createGzip({ level: 3 }), file, { signal });
    });
    const contents = await readThrough(draft, signal);
    await rename(draft, path);
    await syncFolder(dirname(path));
    return contents;
  } catch (error) {
    await rm(draft, { force: true }).catch(() => undefined);
    throw fileFailure('write', path, error);
  }
}
