// What a backup and a tenant's export share. docs/export-format.md describes it.
import { z } from 'zod';

export const FORMAT = 'carryover-archive';
export const FORMAT_VERSION = 1;

export const Manifest = z.object({
  format: z.literal(FORMAT),
  version: z.literal(FORMAT_VERSION),
  kind: z.enum(['backup', 'tenant']),
  created_at: z.string(),
  carryover: z.string(),
  postgres: z.string(),
  secret_key_id: z.string().nullable(),
  migrations: z.array(z.object({ name: z.string(), checksum: z.string() })).min(1),
  sequences: z.record(z.string(), z.string().regex(/^\d+$/)),
  tenants: z.array(z.object({ id: z.guid(), slug: z.string() })),
});
export type Manifest = z.infer<typeof Manifest>;

export const Section = z.object({ table: z.string(), tenant: z.guid().nullable(), columns: z.array(z.string()) });
export type Section = z.infer<typeof Section>;

export const End = z.object({ rows: z.number(), sha256: z.string() });

/** Each value as Postgres writes it in text. */
export type Cells = (string | null)[];

/** Some rows of one table, all of one tenant or of none. */
export interface Batch extends Section {
  rows: Cells[];
}

export type Batches = AsyncIterable<Batch>;

/** About how much text is held at once. */
export const BATCH_CHARACTERS = 2 ** 21;

export const KIND_NAMES = { backup: 'a backup', tenant: "a tenant's export" } as const;

export const isSameSection = (one: Section | undefined, other: Section): boolean =>
  one?.table === other.table && one.tenant === other.tenant;
