/** 64-bit FNV-1a, which tells texts apart but resists no forgery. Loading `node:crypto` would slow every hook. */
export function fingerprint(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(16).padStart(16, '0');
}

/** Unique on this machine, and sorts by time. */
export function orderedId(): string {
  return `${String(Date.now()).padStart(14, '0')}-${process.hrtime.bigint().toString(36).padStart(12, '0')}-${process.pid}`;
}
