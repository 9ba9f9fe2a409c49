import type { SignIn, Who } from '../sign-in.js';
import { fingerprint } from './fingerprint.js';

/** Who was signed in when something was captured. It is sent only as that member, to that server. */
export interface Account {
  url: string;
  /** A fingerprint, never the key. */
  keyId: string;
  member?: string;
}

/** Ids are random, so this also tells servers apart, whatever their address is today. */
export const memberOf = ({ tenant, member }: Who): string => `${tenant.id}/${member.id}`;

export function accountOf({ url, key, who }: SignIn): Account {
  return { url, keyId: fingerprint(key), member: who && memberOf(who) };
}

export const isSameSignIn = (a: Account, b: Account): boolean => a.url === b.url && a.keyId === b.keyId;
