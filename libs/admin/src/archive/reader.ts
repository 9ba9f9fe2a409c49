import { createHash } from 'node:crypto';
import { BATCH_CHARACTERS, End, FORMAT, FORMAT_VERSION, Manifest, Section, type Batch, type Cells } from './format.js';
import { cutOff, damaged, linesOf } from './lines.js';

export interface Contents {
  manifest: Manifest;
  rows: number;
}

function parseJson(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

function parseManifest(path: string, line: string): Manifest {
  const value = parseJson(line) as { format?: unknown; version?: unknown } | null | undefined;
  if (value === undefined && line.startsWith(`{"format":"${FORMAT}"`))
    throw damaged(path, 'its first line is not whole');
  if (value?.format !== FORMAT) throw new Error(`${path} is not a backup or an export of Carryover's.`);
  if (typeof value.version === 'number' && value.version > FORMAT_VERSION)
    throw new Error(
      `${path} is in format ${value.version}, of a newer Carryover. This one reads format ${FORMAT_VERSION}: upgrade it.`,
    );
  const manifest = Manifest.safeParse(value).data;
  if (!manifest || (manifest.kind === 'tenant' && manifest.tenants.length !== 1))
    throw damaged(path, 'its first line is not a manifest');
  return manifest;
}

export async function readManifest(path: string): Promise<Manifest> {
  for await (const [line] of linesOf(path)) if (line) return parseManifest(path, line);
  throw new Error(`${path} is empty.`);
}

const isRowOf = ({ columns }: Section, value: unknown[]): value is Cells =>
  value.length === columns.length && value.every((cell) => cell === null || typeof cell === 'string');

const belongsIn = ({ kind, tenants }: Manifest, { tenant }: Section): boolean =>
  tenant === null ? kind === 'backup' : tenants.some(({ id }) => id === tenant);

/** Only the last line vouches for the rest, so nothing that this gives may be committed until it has returned. */
export async function* readBatches(path: string, manifest: Manifest, signal?: AbortSignal): AsyncGenerator<Batch> {
  const hash = createHash('sha256');
  let batch: Batch | undefined;
  let [number, rows, held] = [0, 0, 0];
  let state: 'reading' | 'unreadable' | 'ended' = 'reading';

  for await (const lines of linesOf(path)) {
    signal?.throwIfAborted();
    for (const line of lines) {
      if (state === 'ended') throw damaged(path, 'it goes on past its end');
      if (state === 'unreadable') throw damaged(path, `line ${number} is not JSON`);
      const value = parseJson(line);
      if (++number === 1) {
        if (JSON.stringify(parseManifest(path, line)) !== JSON.stringify(manifest))
          throw new Error(`${path} was replaced while it was being read.`);
      } else if (value === undefined) {
        // As the last line, it is one that was cut off.
        state = 'unreadable';
      } else if (Array.isArray(value)) {
        if (!batch || !isRowOf(batch, value)) throw damaged(path, `line ${number} is no row of its table`);
        batch.rows.push(value);
        rows++;
        if ((held += line.length) >= BATCH_CHARACTERS) {
          yield batch;
          [batch, held] = [{ ...batch, rows: [] }, 0];
        }
      } else {
        if (batch?.rows.length) yield batch;
        const [section, end] = [Section.safeParse(value).data, End.safeParse(value).data];
        if (section && belongsIn(manifest, section)) [batch, held] = [{ ...section, rows: [] }, 0];
        else if (!end) throw damaged(path, `line ${number} does not belong in it`);
        else if (end.rows === rows && end.sha256 === hash.copy().digest('hex')) state = 'ended';
        else throw damaged(path, 'it does not match its checksum');
      }
      hash.update(`${line}\n`);
    }
  }
  if (state !== 'ended') throw cutOff(path);
}

/** Reads the whole file, and throws unless it is as it was written. */
export async function readThrough(path: string, signal?: AbortSignal): Promise<Contents> {
  const manifest = await readManifest(path);
  let rows = 0;
  for await (const batch of readBatches(path, manifest, signal)) rows += batch.rows.length;
  return { manifest, rows };
}
