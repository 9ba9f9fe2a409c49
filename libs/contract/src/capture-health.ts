import { z } from 'zod';
import { Id, label, list, paging, Timestamp } from './common.js';
import { Person } from './identity.js';
import { LIMITS } from './limits.js';

const count = z.int().nonnegative();

/** Names are not checked against today's, since a client may be newer than its server. */
export const HarnessHealth = z
  .object({
    harness: label(40).describe('`unknown` for drops whose harness could not be told.'),
    last_delivery_at: Timestamp.nullable(),
    waiting_events: count,
    oldest_waiting_at: Timestamp.nullable(),
    dropped: count,
    last_drop_at: Timestamp.nullable(),
  })
  .meta({ id: 'HarnessHealth' });
export type HarnessHealth = z.infer<typeof HarnessHealth>;

export const ReportCaptureHealth = z.object({
  id: Id.describe("The machine's own, chosen at random."),
  name: label(),
  client_version: label(40),
  trouble: label(40).nullable().describe('Why its last upload stopped short, such as `storage` or `workspace`.'),
  harnesses: list(HarnessHealth, LIMITS.harnessesPerReport),
});
export type ReportCaptureHealth = z.infer<typeof ReportCaptureHealth>;

export const CaptureHealth = ReportCaptureHealth.extend({
  type: z.literal('capture_health'),
  member: Person,
  created_at: z.string(),
  reported_at: z.string(),
}).meta({ id: 'CaptureHealth' });
export type CaptureHealth = z.infer<typeof CaptureHealth>;

export const ListCaptureHealth = z.object({
  ...paging(),
  scope: z.enum(['mine', 'all']).default('mine').describe("`all` is every active member's, for a tenant's admin."),
});
export type ListCaptureHealth = z.infer<typeof ListCaptureHealth>;
