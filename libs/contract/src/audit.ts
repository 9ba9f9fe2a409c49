import { z } from 'zod';
import { createdAtFilters, Id, label, paging } from './common.js';

const AUDIT_ACTIONS = [
  'sign_in.succeed',
  'sign_in.refuse',
  'sign_in.end',
  'sign_in.link',
  'key.create',
  'key.revoke',
  'member.add',
  'member.link',
  'member.set_role',
  'member.deactivate',
  'member.reactivate',
  'invitation.create',
  'invitation.revoke',
  'group_rule.create',
  'group_rule.delete',
  'workspace.create',
  'workspace.update',
  'workspace.publish',
  'workspace.remove',
  'workspace.restore',
  'workspace.purge',
  'workspace.add_member',
  'workspace.remove_member',
  'secret.set',
  'secret.delete',
  'project.add_remote',
  'tenant.create',
  'tenant.update',
  'tenant.export',
  'tenant.import',
  'provider.set',
  'provider.remove',
  'environment.share',
  'environment.unshare',
  'environment.delete',
  'session.list',
  'session.read',
  'session.close',
  'session.share',
  'session.unshare',
  'session.delete',
  'memory.delete',
  'memory.redact',
  'memory.resolve',
  'memory.restore',
  'memory.revert',
  'memory_store.archive',
  'memory_store.delete',
  'link.create',
  'link.update',
  'link.delete',
  'retention.sessions',
  'retention.expired_memories',
  'retention.memory_versions',
  'retention.revisions',
  'erasure.preview',
  'erasure.begin',
  'erasure.finish',
  'erasure.lift',
  'audit.export',
] as const;
export type AuditAction = (typeof AUDIT_ACTIONS)[number];

export const AuditEntry = z
  .object({
    id: z.string(),
    type: z.literal('audit_entry'),
    created_at: z.string(),
    action: z.string(),
    actor: z.string().describe("A member's email at the time, `operator`, `provider` or `retention`."),
    actor_id: z.string().nullable(),
    api_key_id: z.string().nullable(),
    subject_id: z.string().nullable(),
    details: z.record(z.string(), z.unknown()),
    address: z.string().nullable(),
    request_id: z.string().nullable(),
  })
  .meta({ id: 'AuditEntry' });
export type AuditEntry = z.infer<typeof AuditEntry>;

export function auditActionsNamed(name: string): AuditAction[] {
  return AUDIT_ACTIONS.filter((action) => action === name || action.startsWith(`${name}.`));
}

export const AuditFilters = z.object({
  ...createdAtFilters,
  action: label()
    .refine((name) => auditActionsNamed(name).length > 0, 'is not an action, such as key.create, or its first word')
    .optional(),
  actor: label().optional().describe("A member's id or email, `operator`, `provider` or `retention`."),
  subject_id: Id.optional(),
});
export type AuditFilters = z.infer<typeof AuditFilters>;

export const ListAudit = AuditFilters.extend({ ...paging(), order: z.enum(['asc', 'desc']).default('desc') });
export type ListAudit = z.infer<typeof ListAudit>;

export const ExportAudit = AuditFilters.extend({ format: z.enum(['csv', 'jsonl']).default('csv') });
export type ExportAudit = z.infer<typeof ExportAudit>;
