// What it takes to browse a store: all its paths at once, and how its memories stand to each other and to later work.
import { z } from 'zod';
import { paging } from './common.js';
import { Person } from './identity.js';

export const ListOutline = z.object(paging(1000, 1000));
export type ListOutline = z.infer<typeof ListOutline>;

export const MemoryName = z
  .object({ id: z.string(), path: z.string(), title: z.string().nullable() })
  .meta({ id: 'MemoryName' });
export type MemoryName = z.infer<typeof MemoryName>;

export const OutlineEntry = MemoryName.extend({
  pinned: z.boolean(),
  expired: z.boolean(),
  superseded_by: z.string().nullable().describe('The id of the memory that replaces it.'),
}).meta({ id: 'OutlineEntry' });
export type OutlineEntry = z.infer<typeof OutlineEntry>;

export const Backlinks = z.object({ data: z.array(MemoryName) });
export type Backlinks = z.infer<typeof Backlinks>;

export const ConflictCounts = z.object({ data: z.array(z.object({ memory_store_id: z.string(), count: z.int() })) });
export type ConflictCounts = z.infer<typeof ConflictCounts>;

export const StaleMark = z
  .object({
    memory_id: z.string(),
    changed: z.array(z.string()).describe('Those of its `files` that work begun since it was written has changed.'),
    latest: z
      .object({ handoff_id: z.string(), from: Person, branch: z.string().nullable(), at: z.string() })
      .describe('The last handoff that tells of such a change.'),
  })
  .meta({ id: 'StaleMark' });
export type StaleMark = z.infer<typeof StaleMark>;

export const StaleMarks = z.object({ data: z.array(StaleMark) });
export type StaleMarks = z.infer<typeof StaleMarks>;
