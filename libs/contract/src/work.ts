import { z } from 'zod';
import { label, MetadataPatch, paging } from './common.js';
import { LIMITS } from './limits.js';

export const WorkState = z.enum(['queued', 'starting', 'active', 'stopping', 'stopped']);
export type WorkState = z.infer<typeof WorkState>;

/** Why a runner could not begin. Each fails the session, with a message of the server's own. */
export const WorkFailure = z.enum([
  'workdir_not_found',
  'workdir_not_allowed',
  'memory_folder_taken',
  'memory_unavailable',
  'session_token_missing',
]);
export type WorkFailure = z.infer<typeof WorkFailure>;

export const Work = z
  .object({
    id: z.string(),
    type: z.literal('work'),
    environment_id: z.string(),
    data: z.object({ type: z.literal('session'), id: z.string() }),
    state: WorkState,
    secret: z.string().nullable().describe('Only from a poll: base64url of `{"sessions_token": …}`.'),
    failure: z.enum([...WorkFailure.options, 'lease_lost']).nullable(),
    metadata: z.record(z.string(), z.string()),
    created_at: z.string(),
    acknowledged_at: z.string().nullable(),
    started_at: z.string().nullable(),
    latest_heartbeat_at: z.string().nullable(),
    stop_requested_at: z.string().nullable(),
    stopped_at: z.string().nullable(),
  })
  .meta({ id: 'Work' });
export type Work = z.infer<typeof Work>;

/** A query parameter that the official SDK sends empty for null. */
const whole = (min: number, max: number) =>
  z.preprocess((value) => (value === '' ? undefined : value), z.coerce.number().int().min(min).max(max).optional());

export const PollWork = z.object({
  block_ms: whole(0, LIMITS.pollWaitSeconds * 1000).describe('How long to wait for an item. By default, not at all.'),
  reclaim_older_than_ms: whole(0, 3_600_000).describe(
    'An item that was polled this long ago and not acknowledged is offered again.',
  ),
  runner_id: label()
    .optional()
    .describe('Take only the work of sessions that name this runner. With none, only of those that name none.'),
});
export type PollWork = z.infer<typeof PollWork>;

export const FIRST_HEARTBEAT = 'NO_HEARTBEAT';

export const SendHeartbeat = z.object({
  expected_last_heartbeat: z
    .string()
    .max(64)
    .optional()
    .describe(`${FIRST_HEARTBEAT}, and then the last answer's \`last_heartbeat\`.`),
  desired_ttl_seconds: whole(1, 86_400).describe(`30 by default. More than ${LIMITS.leaseSeconds} counts as that.`),
});
export type SendHeartbeat = z.infer<typeof SendHeartbeat>;

export const Heartbeat = z.object({
  type: z.literal('work_heartbeat'),
  last_heartbeat: z.string(),
  lease_extended: z.boolean(),
  state: WorkState,
  ttl_seconds: z.int(),
});
export type Heartbeat = z.infer<typeof Heartbeat>;

export const StopWork = z.strictObject({
  force: z.boolean().nullish().describe('Stop it now. Otherwise its runner is asked to, at its next heartbeat.'),
  failure: WorkFailure.optional(),
});
export type StopWork = z.infer<typeof StopWork>;

export const UpdateWork = z.strictObject({ metadata: MetadataPatch });
export type UpdateWork = z.infer<typeof UpdateWork>;

export const ListWork = z.object(paging());
export type ListWork = z.infer<typeof ListWork>;

export const WorkStats = z.object({
  type: z.literal('work_queue_stats'),
  depth: z.int(),
  pending: z.int(),
  oldest_queued_at: z.string().nullable(),
  workers_polling: z.int(),
});
export type WorkStats = z.infer<typeof WorkStats>;

export const EnvironmentActivity = z
  .object({
    type: z.literal('environment_activity'),
    environment_id: z.string(),
    queued: z.int().describe('Work items that no runner has accepted.'),
    running: z.int().describe('Those that a runner holds.'),
    oldest_queued_at: z.string().nullable(),
    runners: z
      .array(
        z.object({
          name: z.string().nullable().describe('Its worker id, for those who may serve the environment.'),
          runner_id: z.string().nullable().describe('Likewise.'),
          seen_at: z.string(),
        }),
      )
      .describe('Those that have asked for work in the last 30 seconds.'),
  })
  .meta({ id: 'EnvironmentActivity' });
export type EnvironmentActivity = z.infer<typeof EnvironmentActivity>;
