import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { KIND_NAMES, type Manifest } from './format.js';
import { readManifest, readThrough, type Contents } from './reader.js';
import { migrationsOf } from './upgrade.js';

export interface ArchiveSummary {
  file: string;
  kind: Manifest['kind'];
  format_version: number;
  created_at: string;
  carryover: string;
  tenants: string[];
  rows: number;
  bytes: number;
  secret_key_id: string | null;
  /** Those that this version would apply to it. */
  migrations_behind: string[];
}

/** A file that is whole, and that this version can load. */
export interface VerifiedArchive {
  path: string;
  manifest: Manifest;
  summary: ArchiveSummary;
}

const LOADED_BY = { backup: 'restore', tenant: 'tenant import' } as const;

export async function summarise(path: string, { manifest, rows }: Contents): Promise<ArchiveSummary> {
  return {
    file: resolve(path),
    kind: manifest.kind,
    format_version: manifest.version,
    created_at: manifest.created_at,
    carryover: manifest.carryover,
    tenants: manifest.tenants.map(({ slug }) => slug),
    rows,
    bytes: (await stat(path)).size,
    secret_key_id: manifest.secret_key_id,
    migrations_behind: migrationsOf(path, manifest).lacks.map(({ name }) => name),
  };
}

/** It needs no database. */
export async function verifyArchive(path: string, wanted?: Manifest['kind']): Promise<VerifiedArchive> {
  const manifest = await readManifest(path);
  const { kind } = manifest;
  if (wanted && kind !== wanted)
    throw new Error(`${path} is ${KIND_NAMES[kind]}. Load it with \`carryover admin ${LOADED_BY[kind]}\`.`);
  migrationsOf(path, manifest);
  const contents = await readThrough(path);
  return { path, manifest: contents.manifest, summary: await summarise(path, contents) };
}
