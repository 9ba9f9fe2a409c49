import type { SignIn, Who } from '../sign-in.js';
import { fingerprint } from './fingerprint.js';

/** Who was signed in when something was captured. It is sent only as that member, to that server. */
export interface Account {
  url: string;
  /** A fingerprint, never the key. */
  keyId: string;
  member?: string;
  /** The one that was chosen when the session began. With none, the server goes by the remote. */
  workspace?: string;
}

/** Ids are random, so this also tells servers apart, whatever their address is today. */
export const memberOf = ({ tenant, member }: Who): string => `${tenant.id}/${member.id}`;

export function accountOf({ url, key, who, workspace }: SignIn): Account {
  return { url, keyId: fingerprint(key), member: who && memberOf(who), workspace };
}

/** The member or, where that is not known, the key. */
export const ownerOf = ({ member, keyId }: Account): string => member ?? keyId;

export const isSameSignIn = (a: Account, b: Account): boolean => a.url === b.url && a.keyId === b.keyId;

/** The account for more of a session that began under `earlier`. A later choice of workspace does not move it. */
export function continuing(signIn: SignIn, earlier: Account | undefined): Account {
  const account = accountOf(signIn);
  if (!earlier) return account;
  const isSameMember = isSameSignIn(account, earlier) || (account.member && account.member === earlier.member);
  return isSameMember ? { ...account, workspace: earlier.workspace } : account;
}
