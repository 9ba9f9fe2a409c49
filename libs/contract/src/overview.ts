import { z } from 'zod';
import { label } from './common.js';
import { Handoff } from './handoffs.js';
import { MemoryConflict, MemoryVersion } from './memory.js';
import { wholeNumber } from './quantities.js';
import { Session } from './sessions.js';

const MOST_DAYS = 90;

export const Overview = z
  .object({
    type: z.literal('overview'),
    has_own_session: z.boolean().describe('Whether you have any in this workspace.'),
    handoffs: z.array(Handoff).describe('Those that wait for you, with batons last.'),
    handoff_count: z.int(),
    sessions: z.array(Session).describe('Yours and those shared with you, the last to be active first.'),
    memory_changes: z.array(MemoryVersion).describe('The latest of each memory that changed lately, newest first.'),
    conflicts: z.array(MemoryConflict),
    conflict_count: z.int(),
    names: z.record(z.string(), z.string()).describe('Of the projects and stores that these refer to, by id.'),
  })
  .meta({ id: 'Overview' });
export type Overview = z.infer<typeof Overview>;

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

export const ReadActivity = z.object({
  days: wholeNumber(1, MOST_DAYS).default(14),
  time_zone: label().refine(isTimeZone, 'must be a time zone, such as Europe/Paris').default('UTC'),
});
export type ReadActivity = z.infer<typeof ReadActivity>;

export const DailyActivity = z
  .object({
    type: z.literal('daily_activity'),
    days: z.array(z.string()).describe('Dates, ending with today. Each list below has a count for each.'),
    sessions: z.array(z.int()).describe('Started, of yours and those shared with you.'),
    memory_changes: z.array(z.int()),
    handoffs: z.array(z.int()).describe('Written or passed on, of those that you may see.'),
  })
  .meta({ id: 'DailyActivity' });
export type DailyActivity = z.infer<typeof DailyActivity>;
