import type { Actor } from '#libs/auth';

/** Who changes a memory: always a member, and their session too when an agent does it. */
export type Author = Actor;

/** As much of one as a version records. The server's own jobs have no more. */
export type Signer = Pick<Author, 'memberId' | 'email' | 'apiKeyId' | 'sessionId'> & Partial<Pick<Author, 'via'>>;

/** None for a person in a browser, who is recorded as themselves. */
export function keyOf({ via, apiKeyId }: Signer): string | null {
  return via === 'browser' ? null : apiKeyId;
}
