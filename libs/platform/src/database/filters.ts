/** Prisma hands a filter's text to LIKE as it is, where a user's `%` and `_` would match anything. */
const literal = (text: string): string => text.replace(/[\\%_]/g, '\\$&');

export function startsWith(prefix: string): { startsWith: string } {
  return { startsWith: literal(prefix) };
}

export function containsInAnyCase(piece: string): { contains: string; mode: 'insensitive' } {
  return { contains: literal(piece), mode: 'insensitive' };
}
