/** Ids are a prefix and 24 characters that differ from the first one on, so a short prefix names an object. */
export const ID_PREFIXES = {
  agent: 'agent',
  apiKey: 'apikey',
  auditEntry: 'audit',
  conflict: 'memconf',
  environment: 'env',
  erasure: 'erasure',
  groupRule: 'rule',
  handoff: 'hndf',
  invitation: 'invite',
  job: 'job',
  lease: 'lease',
  link: 'link',
  member: 'user',
  memory: 'mem',
  memoryStore: 'memstore',
  memoryVersion: 'memver',
  project: 'proj',
  request: 'req',
  revision: 'wsrev',
  session: 'sesn',
  work: 'work',
  workspace: 'wrkspc',
} as const;

export type IdKind = keyof typeof ID_PREFIXES;

const ALPHABET = '0123456789abcdefghjkmnpqrstvwxyz';
const LENGTH = 24;

/** Spells the first 24 bytes, which must be uniformly distributed, as an id. */
export function idFromBytes(kind: IdKind, bytes: Uint8Array): string {
  const letters: number[] = [];
  for (const byte of bytes.subarray(0, LENGTH)) letters.push(ALPHABET.charCodeAt(byte % ALPHABET.length));
  return `${ID_PREFIXES[kind]}_${String.fromCharCode(...letters)}`;
}

/** Drawn for many ids at a time, since every request gets one. */
let unused = new Uint8Array(0);

export function newId(kind: IdKind): string {
  if (unused.length < LENGTH) unused = crypto.getRandomValues(new Uint8Array(64 * LENGTH));
  const id = idFromBytes(kind, unused);
  unused = unused.subarray(LENGTH);
  return id;
}
