// Text files on disk, by their real paths.
import { randomBytes } from 'node:crypto';
import { constants } from 'node:fs';
import { access, chmod, chown, lstat, mkdir, open, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { hasCode } from '#libs/client';
import { decodeText } from '#libs/sync-engine';

const MOST_MEGABYTES = 16;

/** Neither follows a link that has taken the file's place, nor waits on a pipe. */
export async function readText(path: string): Promise<{ text: string; bytes: Buffer }> {
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = await file.stat();
    if (!stats.isFile()) throw new Error(`${path} is ${stats.isDirectory() ? 'a folder' : 'not an ordinary file'}.`);
    if (stats.size > MOST_MEGABYTES * 2 ** 20)
      throw new Error(`${path} is over the limit of ${MOST_MEGABYTES} MiB. Use bash for it.`);
    const bytes = await file.readFile();
    const text = decodeText(bytes);
    if (text === undefined)
      throw new Error(`${path} is not text in UTF-8, or in UTF-16 with a byte order mark. Use bash for it.`);
    return { text, bytes };
  } finally {
    await file.close();
  }
}

/** By way of a draft, so that a full disk or a kill leaves the old content whole. */
export async function replaceFile(path: string, content: Buffer | string): Promise<void> {
  const old = await lstat(path).catch((error: unknown) => {
    if (!hasCode(error, 'ENOENT')) throw error;
  });
  if (old && !old.isFile()) throw new Error(`${path} is ${old.isDirectory() ? 'a folder' : 'not an ordinary file'}.`);
  if (old) await access(path, constants.W_OK);
  await mkdir(dirname(path), { recursive: true });
  // A sync leaves out names that end so.
  const draft = join(dirname(path), `.${randomBytes(6).toString('hex')}.tmp`);
  try {
    await writeFile(draft, content, { flag: 'wx', mode: old ? 0o600 : 0o666 });
    if (old) {
      // Only root may give a file away, and only root is likely to be editing another's.
      await chown(draft, old.uid, old.gid).catch(() => undefined);
      await chmod(draft, old.mode);
    }
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}
