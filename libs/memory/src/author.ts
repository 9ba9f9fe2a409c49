import type { Actor } from '#libs/auth';

/** Who changes a memory: always a member, and their session too when an agent does it. */
export type Author = Actor & { readonly sessionId?: string | null };
