import { z } from 'zod';
import { Id, paging } from './common.js';
import { Person } from './identity.js';

/** How a session came by a memory's text: at its start, or from the tool of that name. */
export const ReceiptVia = z.enum([
  'briefing',
  'opening_search',
  'search_memory',
  'read_memory',
  'list_memories',
  'diff_memory',
  'read_conflict',
]);
export type ReceiptVia = z.infer<typeof ReceiptVia>;

export const MemoryReceipt = z
  .object({
    type: z.literal('memory_receipt'),
    session: z.object({ id: z.string(), title: z.string().nullable(), harness: z.string(), owner: Person }),
    memory_store_id: z.string(),
    memory_id: z.string(),
    version_id: z.string(),
    path: z.string().nullable().describe('Null once the version is redacted or pruned.'),
    current: z.boolean().describe("Whether it is still the memory's latest version."),
    via: ReceiptVia,
    first_at: z.string(),
    last_at: z.string(),
  })
  .meta({ id: 'MemoryReceipt' });
export type MemoryReceipt = z.infer<typeof MemoryReceipt>;

export const ListReceipts = z.object({ ...paging(), via: ReceiptVia.optional() });
export type ListReceipts = z.infer<typeof ListReceipts>;

export const ListRecipients = ListReceipts.extend({
  version_id: Id.optional(),
  scope: z
    .enum(['mine', 'all'])
    .default('mine')
    .describe("`mine` is your sessions and those shared with you. `all` is an admin's, and is audited."),
});
export type ListRecipients = z.infer<typeof ListRecipients>;
