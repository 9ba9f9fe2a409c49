import { z } from 'zod';
import { label } from './common.js';

export const Role = z.enum(['admin', 'member', 'viewer']);
export type Role = z.infer<typeof Role>;

/** What a key can be limited to. */
export const Scope = z.enum([
  'memory.read',
  'memory.write',
  'memory.administer',
  'session.read',
  'session.use',
  'session.oversee',
  'handoff.read',
  'handoff.use',
  'workspace.administer',
  'member.read',
  'key.manage',
  'tenant.administer',
  'audit.read',
]);
export type Scope = z.infer<typeof Scope>;

/** The name of a tenant, workspace or service account. With no underscore, it is never taken for an id. */
export const Slug = z
  .string()
  .regex(
    /^[a-z0-9][a-z0-9-]{0,62}$/,
    'must be 1 to 63 lower-case letters, digits and hyphens, not starting with a hyphen',
  );

/** Only A to Z: lowering other letters could turn a look-alike, such as the Kelvin sign, into one of those. */
export function foldAddress(address: string): string {
  return address.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

/** Looser than public mail addresses, so that `dev@localhost` names a member too. */
export const Email = z
  .string()
  .max(254)
  .regex(/^[^\s@\p{C}]+@[^\s@\p{C}]+$/u, 'must be an email address')
  .overwrite(foldAddress)
  .refine((email) => !email.endsWith('.invalid'), 'must not end in .invalid, which marks members with no address');

export const MemberName = label().describe("A member's id or email, or a service account's name.");
export const WorkspaceName = label().describe("A workspace's id or name.");

export const Person = z.object({ id: z.string(), email: z.string() }).meta({ id: 'Person' });
export type Person = z.infer<typeof Person>;

export const WorkspaceRef = z.object({ id: z.string(), name: z.string() }).meta({ id: 'WorkspaceRef' });
export type WorkspaceRef = z.infer<typeof WorkspaceRef>;

/**
 * An API key, a machine's token from `carryover login`, an MCP client's token, a browser's session, a runner's key, or
 * a runner's token for one work item.
 */
export const CredentialKind = z.enum(['key', 'cli', 'mcp', 'browser', 'environment', 'work']);
export type CredentialKind = z.infer<typeof CredentialKind>;

export const Me = z
  .object({
    type: z.literal('me'),
    tenant: z.object({ id: z.string(), slug: z.string() }),
    member: z.object({ id: z.string(), email: z.string(), role: Role }),
    workspace_id: z.string().nullable().describe('Where this request would list and create things.'),
    workspaces: z.array(WorkspaceRef),
    api_key_id: z.string().nullable().describe('Null behind an authenticating proxy.'),
    signed_in_by: z.enum([...CredentialKind.options, 'proxy']),
    expires_at: z.string().nullable(),
    permissions: z.array(Scope),
    maintenance: z.boolean().describe('Whether the barrier is up, so that no session starts or resumes.'),
  })
  .meta({ id: 'Me' });
export type Me = z.infer<typeof Me>;
