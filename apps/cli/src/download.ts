import { open, realpath, rename, rm, stat } from 'node:fs/promises';
import { ApiError, hasCode, messageOf, UnreachableError } from '#libs/client';
import { interruptible } from './interrupt.js';

type Download = (signal: AbortSignal) => Promise<AsyncIterable<string>>;

/** The file itself, since a rename would replace a link or a device. */
async function targetOf(file: string): Promise<string> {
  const stats = await stat(file).catch(() => undefined);
  if (stats && !stats.isFile()) throw new Error('it is not a regular file.');
  return stats ? realpath(file) : file;
}

async function writeWhole(target: string, start: () => ReturnType<Download>): Promise<number> {
  const draft = `${target}.${process.pid}.part`;
  const handle = await open(draft, 'wx', 0o600);
  try {
    for await (const piece of await start()) await handle.appendFile(piece);
    const { size } = await handle.stat();
    await handle.sync();
    await rename(draft, target);
    return size;
  } finally {
    await handle.close();
    await rm(draft, { force: true });
  }
}

/** Saves all of a download, for its owner's eyes only, or leaves the file as it was. Returns its size in bytes. */
export function saveDownload(file: string, download: Download): Promise<number> {
  return interruptible(`${file} was not written.`, async (signal) => {
    try {
      return await writeWhole(await targetOf(file), () => download(signal));
    } catch (error) {
      if (error instanceof ApiError) throw error;
      if (error instanceof UnreachableError) throw error.followedBy(`${file} was not written.`);
      const reason = hasCode(error, 'ENOENT') ? 'its folder does not exist.' : messageOf(error);
      throw new Error(`Cannot write ${file}: ${reason}`, { cause: error });
    }
  });
}
