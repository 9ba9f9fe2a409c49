import { Email, label } from '#libs/contract';
import type { Identity } from '../access/principal.js';
import { signInFailed } from './failures.js';

/** What a provider or a proxy says of someone. */
export interface Person extends Identity {
  name: string | null;
  /** Only if it is verified. */
  email: string | undefined;
  /** For telling them why it got them nowhere. */
  unverifiedEmail?: string;
  groups: string[];
  /** Their session with the provider, which its logout may name. */
  providerSession?: string;
}

type Claims = Record<string, unknown>;

/** In bytes, since an issuer and a subject must fit one index entry. */
const Text = label(1024).refine((text) => Buffer.byteLength(text) <= 1024);

/** Claims are a stranger's input. One that is not plain text counts as missing. */
export function textOf(claim: unknown): string | undefined {
  return Text.safeParse(claim).data;
}

/** By its whole name, which may be a URL, or else by a path such as `realm_access.roles`. */
export function claimAt(claims: Claims, name: string): unknown {
  const step = (value: unknown, key: string): unknown => (value as Claims | null | undefined)?.[key];
  return claims[name] ?? name.split('.').reduce(step, claims);
}

export function personOf(claims: Claims, settings: { groupsClaim: string; trustEmail: boolean }): Person {
  const [issuer, subject] = [textOf(claims.iss), textOf(claims.sub)];
  if (!issuer || !subject) throw signInFailed('The provider did not say who you are.');
  // Going on would count as having left every group.
  if ((claims._claim_names as Claims | undefined)?.[settings.groupsClaim]) {
    throw signInFailed('You are in too many groups for the provider to list. An admin can have it send fewer.');
  }
  const email = Email.safeParse(claims.email).data;
  // Entra ID has a claim of its own for this, and some providers send a string.
  const verdict = claims.email_verified ?? claims.xms_edov ?? settings.trustEmail;
  const isVerified = verdict === true || verdict === 'true' || verdict === '1';
  return {
    issuer,
    subject,
    name: textOf(claims.name) ?? null,
    email: isVerified ? email : undefined,
    unverifiedEmail: isVerified ? undefined : email,
    groups: [claimAt(claims, settings.groupsClaim)].flat().flatMap((group) => textOf(group) ?? []),
    providerSession: textOf(claims.sid),
  };
}
