import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { readIfPresent, withLock, writePrivateFile } from '#libs/cluster';

/** A private cluster's stand-in for `CARRYOVER_SECRET_KEY`. It lies beside the database, and so in no dump of it. */
export function secretKeyIn(home: string): Promise<string> {
  const path = join(home, 'secret-key');
  return withLock(join(home, 'locks', 'secret-key'), async () => {
    const kept = await readIfPresent(path);
    if (kept) return kept;
    const key = `${randomBytes(32).toString('hex')}\n`;
    await writePrivateFile(path, key);
    return key;
  });
}
