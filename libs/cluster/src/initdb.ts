import { once } from 'node:events';
import { mkdtemp, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { handOver, launch } from './account.js';
import type { Programs } from './programs.js';

export const SUPERUSER = 'postgres';

const DRAFT_PREFIX = 'draft-';
// Without a UTF-8 locale, Postgres treats text as bytes and non-ASCII text stops matching.
const LOCALE = process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8';

export interface Initdb {
  programs: Programs;
  data: string;
  password: string;
  durable: boolean;
}

/** The initdb of a killed start may still be writing to its draft. What cannot go now goes at a later start. */
export async function removeDrafts(folder: string): Promise<void> {
  for (const name of await readdir(folder)) {
    if (name.startsWith(DRAFT_PREFIX)) await rm(join(folder, name), { recursive: true }).catch(() => undefined);
  }
}

async function runInitdb(draft: string, { programs, durable }: Initdb): Promise<void> {
  const child = launch({
    program: join(programs.bin, 'initdb'),
    folder: draft,
    output: 'pipe',
    args: (folder) => [
      `--pgdata=${folder}/data`,
      `--pwfile=${folder}/password`,
      `--username=${SUPERUSER}`,
      '--auth=scram-sha-256',
      '--encoding=UTF8',
      `--locale=${LOCALE}`,
      ...(durable ? ['--data-checksums'] : ['--no-sync']),
    ],
  });
  let errors = '';
  child.stdout?.resume();
  child.stderr?.setEncoding('utf8').on('data', (text: string) => (errors += text));
  await once(child, 'close');
  if (child.exitCode !== 0)
    throw new Error(`Postgres could not make a cluster in ${dirname(draft)}:\n${errors.trim()}`);
}

/** Makes the cluster aside and then moves it into place, so that `data` is either whole or absent. */
export async function initdb(options: Initdb): Promise<void> {
  const draft = await mkdtemp(join(dirname(options.data), DRAFT_PREFIX));
  try {
    await writeFile(join(draft, 'password'), options.password, { mode: 0o600 });
    await handOver(draft);
    await runInitdb(draft, options);
    await rename(join(draft, 'data'), options.data);
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}
