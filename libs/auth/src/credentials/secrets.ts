import { createHmac, randomBytes } from 'node:crypto';
import type { CredentialKind } from '#libs/contract';

type SecretKind = CredentialKind | 'code' | 'operator';

/** A prefix lets people, scanners and our own redaction tell what a secret is. */
export const PREFIXES: Record<SecretKind, string> = {
  key: 'cok_',
  cli: 'cot_',
  mcp: 'coa_',
  browser: 'cob_',
  environment: 'coe_',
  work: 'cow_',
  code: 'coc_',
  operator: 'coo_',
};

/** Only its SHA-256 is stored. A fast hash is enough, since it is 192 random bits and not a password. */
export function newSecret(kind: SecretKind): string {
  return PREFIXES[kind] + randomBytes(24).toString('hex');
}

/** One that whoever has `parent` and `salt` can work out again. */
export function derivedSecret(kind: SecretKind, parent: string, salt = ''): string {
  return PREFIXES[kind] + createHmac('sha256', parent).update(`${kind}/${salt}`).digest('hex').slice(0, 48);
}

export function kindOfSecret(secret: string): SecretKind | undefined {
  return (Object.keys(PREFIXES) as SecretKind[]).find((kind) => secret.startsWith(PREFIXES[kind]));
}
