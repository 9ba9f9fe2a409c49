import { z } from 'zod';
import { Id, label, list, paging, text } from './common.js';
import { Person } from './identity.js';
import { LIMITS } from './limits.js';
import { FolderPath, GitCheckout, Harness } from './projects.js';

export const HandoffState = z.enum(['open', 'accepted', 'expired', 'cancelled']);
export type HandoffState = z.infer<typeof HandoffState>;

export const Handoff = z
  .object({
    id: z.string(),
    type: z.literal('handoff'),
    state: HandoffState,
    automatic: z.boolean().describe("Made from a session's log, not written on purpose."),
    title: z.string(),
    summary: z.string().describe('Markdown.'),
    next_steps: z.array(z.string()),
    open_questions: z.array(z.string()),
    files_touched: z.array(z.string()),
    workspace_id: z.string(),
    project_id: z.string().nullable(),
    cwd: z.string().nullable(),
    branch: z.string().nullable(),
    from_user: Person,
    from_session_id: z.string().nullable(),
    from_harness: z.string().nullable(),
    to_user: z.string().nullable().describe("A member's id, or null for anyone in the workspace."),
    to_user_email: z.string().nullable(),
    to_harness: z.string().nullable(),
    accepted_by_session_id: z.string().nullable(),
    accepted_by_user: Person.nullable(),
    accepted_at: z.string().nullable(),
    declined_by_user: Person.nullable(),
    decline_reason: z.string().nullable(),
    as_of: z.string().describe('When the work that it describes stood so. Its age counts from here.'),
    age_seconds: z.int(),
    expires_at: z.string(),
    created_at: z.string(),
    updated_at: z.string(),
  })
  .meta({ id: 'Handoff' });
export type Handoff = z.infer<typeof Handoff>;

const Items = list(text(LIMITS.handoffItem), LIMITS.handoffItems);
const Recipient = label().describe("A member's email or id.");

export const CreateHandoff = z.strictObject({
  summary: text(LIMITS.handoffSummary),
  next_steps: Items.default([]),
  open_questions: Items.default([]),
  files_touched: list(text(LIMITS.handoffItem), LIMITS.handoffFiles).default([]),
  cwd: FolderPath.nullish(),
  git: GitCheckout.nullish().describe('With `cwd`, lets a session on another machine receive it.'),
  project_id: Id.nullish().describe('With no `cwd` or session: for any folder and branch of this project.'),
  from_session_id: Id.nullish(),
  to_harness: Harness.nullish(),
  to_user: Recipient.nullish(),
});
export type CreateHandoff = z.infer<typeof CreateHandoff>;

export const ListHandoffs = z.object({
  ...paging(),
  state: HandoffState.optional(),
  box: z.enum(['inbox', 'sent']).optional().describe('Those that you may accept, or those that you left.'),
  project_id: Id.optional(),
  from_session_id: Id.optional(),
  id_prefix: Id.optional(),
});
export type ListHandoffs = z.infer<typeof ListHandoffs>;

export const AcceptHandoff = z.strictObject({ session_id: Id });
export type AcceptHandoff = z.infer<typeof AcceptHandoff>;

export const PassHandoff = z.strictObject({ to_user: Recipient.nullable(), to_harness: Harness.nullish() });
export type PassHandoff = z.infer<typeof PassHandoff>;

export const DeclineHandoff = z.strictObject({ reason: text(LIMITS.handoffItem).nullish() });
export type DeclineHandoff = z.infer<typeof DeclineHandoff>;

export const Claim = z.object({ claimed: z.boolean(), handoff: Handoff }).meta({ id: 'Claim' });
export type Claim = z.infer<typeof Claim>;
