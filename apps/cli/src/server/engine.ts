import { setFlagsFromString } from 'node:v8';

/** Sets V8 up for a process that runs for long, and should stay small. Call it before the database is opened. */
export function tuneEngine(): void {
  // By default the heap may grow to four times what is in use, and open streams keep much in use.
  setFlagsFromString('--heap-growing-percent=20');
  // Prisma compiles queries in WebAssembly, and caches them. Optimising that code takes 75 MB, which is never given back.
  setFlagsFromString('--no-wasm-dynamic-tiering');
  setFlagsFromString('--no-wasm-tier-up');
}
