import { z } from 'zod';
import { Flag, label, list, paging } from './common.js';
import { Email, foldAddress, MemberName, Role, Slug, WorkspaceName, WorkspaceRef } from './identity.js';
import { LIMITS } from './limits.js';

const Workspaces = list(WorkspaceName, LIMITS.workspacesNamed);

export const Member = z
  .object({
    id: z.string(),
    type: z.literal('member'),
    kind: z.enum(['person', 'service']),
    email: z.string(),
    name: z.string().nullable(),
    status: z.enum(['active', 'deactivated', 'no_role']),
    role: Role.nullable().describe('The higher of the next two.'),
    granted_role: Role.nullable().describe('From an admin, an operator or an invitation.'),
    rule_role: Role.nullable().describe('From the group rules, as of the last sign-in.'),
    workspaces: z.array(WorkspaceRef).describe('Only an admin is shown those that the caller is not in.'),
    last_sign_in_at: z.string().nullable(),
    deactivated_at: z.string().nullable(),
    created_at: z.string(),
  })
  .meta({ id: 'Member' });
export type Member = z.infer<typeof Member>;

export const ListMembers = z.object({ ...paging(), include_deactivated: Flag.default(false) });
export type ListMembers = z.infer<typeof ListMembers>;

export const UpdateMember = z.strictObject({ role: Role.nullable().describe('Null leaves it to the group rules.') });
export type UpdateMember = z.infer<typeof UpdateMember>;

export const CreateServiceAccount = z.strictObject({
  name: Slug,
  role: Role.default('member'),
  workspaces: Workspaces.default(['default']),
});
export type CreateServiceAccount = z.infer<typeof CreateServiceAccount>;

export const AddWorkspaceMember = z.strictObject({ member: MemberName });
export type AddWorkspaceMember = z.infer<typeof AddWorkspaceMember>;

export const Invitation = z
  .object({
    id: z.string(),
    type: z.literal('invitation'),
    email: z.string(),
    role: Role.nullable().describe('Null for one that only lets a member sign in through a new provider.'),
    workspaces: z.array(WorkspaceRef),
    expires_at: z.string(),
    created_at: z.string(),
  })
  .meta({ id: 'Invitation' });
export type Invitation = z.infer<typeof Invitation>;

export const CreateInvitation = z.strictObject({
  email: Email,
  role: Role.optional().describe('By default `member`, or no change for someone who is a member already.'),
  workspaces: Workspaces.optional().describe('By default `default`, or no change for a member.'),
});
export type CreateInvitation = z.infer<typeof CreateInvitation>;

export const GroupRule = z
  .object({
    id: z.string(),
    type: z.literal('group_rule'),
    group: z.string().nullable(),
    email_domain: z.string().nullable(),
    role: Role.nullable(),
    workspaces: z.array(WorkspaceRef),
    created_at: z.string(),
  })
  .meta({ id: 'GroupRule' });
export type GroupRule = z.infer<typeof GroupRule>;

export const CreateGroupRule = z
  .strictObject({
    group: label().optional().describe('Exactly as the provider names it.'),
    email_domain: label()
      .regex(/^[^\s@]+$/, 'must be what follows the @ of an address')
      .overwrite(foldAddress)
      .optional(),
    role: Role.optional().describe('With none, the rule only adds members to workspaces, and lets nobody join.'),
    workspaces: Workspaces.default(['default']),
  })
  .refine((rule) => (rule.group === undefined) !== (rule.email_domain === undefined), 'Give group or email_domain.');
export type CreateGroupRule = z.infer<typeof CreateGroupRule>;

export const PageQuery = z.object(paging());
export type PageQuery = z.infer<typeof PageQuery>;
