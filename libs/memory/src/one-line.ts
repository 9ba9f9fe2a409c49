import { LIMITS } from '#libs/contract';

/** Makes any text fit for a name. */
export function oneLine(text: string): string {
  return text
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .slice(0, LIMITS.name)
    .toWellFormed();
}
