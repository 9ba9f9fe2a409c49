/** Prisma hands its `startsWith` to LIKE as it is, where a user's `%` and `_` would match anything. */
export function startsWith(prefix: string): { startsWith: string } {
  return { startsWith: prefix.replace(/[\\%_]/g, '\\$&') };
}
