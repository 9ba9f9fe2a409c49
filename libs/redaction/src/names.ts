/**
 * What a name says of its value. Anything may be a `password`. A `credential` is one too, but is issued, not chosen.
 * An `ambiguous` name (a lexer's `token`, a `CACHE_KEY`) holds a secret only if the value looks generated.
 */
export type NameKind = 'password' | 'credential' | 'ambiguous';

export const HINT = /pass|ps?w|secret|token|key|auth|credential|cookie/i;
const QUALIFIER = /^(?:\d+|value|base|b64|hex|prod|production|staging|dev|test|live|old|new)$/;

const NOT_SECRET =
  /(?:^| )(?:(?:page|next|continuation|cursor|sync|cancel|cancellation|design|eos|bos|pad|unk|max|min|num|input|output|total) tokens?|(?:public|publishable|primary|foreign|sort|partition|cache|storage|idempotency|object|s3|hash|lock|routing) key|(?:first|second|last|single|multi|render|by) pass)$/;
const PASSWORD = /(?:password|passwd|passphrase)s?$|. (?:pass|ps?wd?)$|(?:db|root|bind|admin)(?:pass|pwd?)$/;
const CREDENTIAL =
  /secret$|. token$|(?:auth|access|api)token$|(?:^| )(?:api|access|secret|private|signing|encryption|master|auth|license|account|admin|role) ?keys?$|(?:client|private|secret|ssh|ssl|tls) key (?:data|pem)$/;
const AMBIGUOUS = /(?:^| )(?:tokens?|secrets|auth|authorization|credentials?|cookie|pass)$/;

function wordsOf(name: string): string {
  const words = name
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean);
  while (words.length > 1 && QUALIFIER.test(words.at(-1) ?? '')) words.pop();
  return words.join(' ');
}

export const isVariableName = (name: string): boolean => /^[A-Z][A-Z\d_]*$/.test(name);

/** The last words decide: `db_password` names a secret and `password_file` does not. */
export function kindOfName(name: string): NameKind | undefined {
  // Every event has a `key`, which alone names no secret.
  if (name === 'key' || name.length > 100 || !HINT.test(name)) return undefined;
  const words = wordsOf(name);
  if (NOT_SECRET.test(words)) return undefined;
  if (PASSWORD.test(words)) return 'password';
  if (CREDENTIAL.test(words) || name === 'TOKEN') return 'credential';
  if (AMBIGUOUS.test(words) || (isVariableName(name) && words.endsWith(' key'))) return 'ambiguous';
  return undefined;
}
