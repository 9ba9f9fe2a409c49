import type { Launcher } from './connector.js';

/** One word of a POSIX command line. */
export const quote = (word: string): string =>
  /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

/** A POSIX command line for `carryover ARGS`. */
export function commandLine({ node, script, env }: Launcher, ...args: string[]): string {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${quote(value)}`);
  return [...variables, ...[node, script, ...args].map(quote)].join(' ');
}
