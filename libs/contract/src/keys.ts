import { z } from 'zod';
import { Flag, label, list, paging, Timestamp } from './common.js';
import { CredentialKind, MemberName, Person, Role, Scope, Slug, WorkspaceName } from './identity.js';

export const Key = z
  .object({
    id: z.string(),
    type: z.literal('key'),
    kind: CredentialKind,
    name: z.string().nullable(),
    hint: z.string().describe("The secret's last characters."),
    owner: Person,
    role: Role.nullable().describe("The most that it may do. Its owner's role limits it too."),
    scopes: z.array(Scope).nullable().describe('Null for all that the role may do.'),
    workspace_id: z.string().nullable(),
    status: z.enum(['active', 'expired', 'revoked']),
    created_at: z.string(),
    expires_at: z.string().nullable(),
    last_used_at: z.string().nullable().describe('To the minute.'),
    revoked_at: z.string().nullable(),
  })
  .meta({ id: 'Key' });
export type Key = z.infer<typeof Key>;

export const CreatedKey = Key.extend({ key: z.string().describe('The secret. It is not shown again.') });
export type CreatedKey = z.infer<typeof CreatedKey>;

export const CreateKey = z.strictObject({
  name: label().optional(),
  service_account: MemberName.optional().describe('For admins: make the key for this account, not for yourself.'),
  role: Role.optional(),
  scopes: list(Scope, Scope.options.length)
    .refine((scopes) => scopes.length > 0, 'must not be empty')
    .optional(),
  workspace: WorkspaceName.optional(),
  expires_at: Timestamp.optional(),
});
export type CreateKey = z.infer<typeof CreateKey>;

export const ListKeys = z.object({
  ...paging(),
  scope: z.enum(['mine', 'all']).default('mine').describe('`all` is for admins.'),
  member: MemberName.optional().describe("For admins: only this member's."),
  kind: CredentialKind.optional(),
  include_ended: Flag.default(false),
});
export type ListKeys = z.infer<typeof ListKeys>;

export const StartDeviceSignIn = z.strictObject({
  name: label().describe('Of the machine, as the person who approves it will see it.'),
  tenant: Slug.optional(),
});
export type StartDeviceSignIn = z.infer<typeof StartDeviceSignIn>;

/** With the fields of RFC 8628. */
export const DeviceSignIn = z.object({
  device_code: z.string(),
  user_code: z.string(),
  verification_uri: z.string(),
  verification_uri_complete: z.string(),
  expires_in: z.int(),
  interval: z.int(),
});
export type DeviceSignIn = z.infer<typeof DeviceSignIn>;

export const PollDeviceSignIn = z.strictObject({ device_code: label() });
export type PollDeviceSignIn = z.infer<typeof PollDeviceSignIn>;

export const DeviceOutcome = z.union([
  z.object({ status: z.enum(['pending', 'denied', 'expired']) }),
  z.object({ status: z.literal('approved'), token: z.string() }),
]);
export type DeviceOutcome = z.infer<typeof DeviceOutcome>;
