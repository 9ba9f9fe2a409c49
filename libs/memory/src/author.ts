import { isInBrowser, type Actor } from '#libs/auth';

/** Who changes a memory: always a member, and their session too when an agent does it. */
export type Author = Actor & { readonly sessionId?: string | null };

/** None for a person in a browser, who is recorded as themselves. */
export function keyOf(author: Actor): string | null {
  return isInBrowser(author) ? null : author.apiKeyId;
}
