import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { readIfPresent, writePrivateFile } from './files.js';

const FORMAT = 1;

const ClusterRecord = z.looseObject({
  version: z.literal(FORMAT),
  /** The port last used, which is tried first at the next start. */
  port: z.int().min(1).max(65_535).optional(),
  superuser_password: z.string().min(1),
  owner_password: z.string().min(1),
});

/** What must be known of a cluster to connect to it. */
export type ClusterRecord = z.infer<typeof ClusterRecord>;

const randomPassword = (): string => randomBytes(24).toString('base64url');

export function newRecord(): ClusterRecord {
  return { version: FORMAT, superuser_password: randomPassword(), owner_password: randomPassword() };
}

export function saveRecord(path: string, record: ClusterRecord): Promise<void> {
  return writePrivateFile(path, `${JSON.stringify(record, null, 2)}\n`);
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text.trim());
  } catch {
    // The parser's message would quote the passwords.
    return undefined;
  }
}

export async function readRecord(path: string): Promise<ClusterRecord> {
  const text = await readIfPresent(path);
  const content = parseJson(text ?? '');
  const record = ClusterRecord.safeParse(content);
  if (record.success) return record.data;
  if (z.object({ version: z.number().gt(FORMAT) }).safeParse(content).success) {
    throw new Error(`${path} was written by a newer Carryover. Upgrade this one.`);
  }
  throw new Error(
    `${path}, which holds the database's passwords, is ${text === undefined ? 'missing' : 'damaged'}. ` +
      'The data is untouched: restore that file, or see "Lost passwords" in docs/install.md.',
  );
}
