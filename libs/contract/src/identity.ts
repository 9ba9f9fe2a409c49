import { z } from 'zod';

export const Role = z.enum(['admin', 'member', 'viewer']);
export type Role = z.infer<typeof Role>;

export const TenantSlug = z
  .string()
  .regex(
    /^[a-z0-9][a-z0-9-]{0,62}$/,
    'must be 1 to 63 lower-case letters, digits and hyphens, not starting with a hyphen',
  );

/** Looser than public mail addresses, so that `dev@localhost` names a member too. */
export const Email = z
  .string()
  .max(254)
  .regex(/^[^\s@\p{C}]+@[^\s@\p{C}]+$/u, 'must be an email address')
  .toLowerCase();

export const Person = z.object({ id: z.string(), email: z.string() }).meta({ id: 'Person' });
export type Person = z.infer<typeof Person>;

export const Me = z
  .object({
    type: z.literal('me'),
    tenant: z.object({ id: z.string(), slug: z.string() }),
    member: z.object({ id: z.string(), email: z.string(), role: Role }),
    workspace_id: z.string(),
    api_key_id: z.string(),
  })
  .meta({ id: 'Me' });
export type Me = z.infer<typeof Me>;
