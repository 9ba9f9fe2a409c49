import type { Env } from '#libs/client';

/** Nobody is there to turn a page or to answer. */
const UNATTENDED = { TERM: 'dumb', PAGER: 'cat', GIT_PAGER: 'cat', GIT_TERMINAL_PROMPT: '0' };

/** Leaves out our own variables, and any other that holds the runner's key, as the one for an SDK may. */
export function toolEnvironment(env: Env, key: string): Env {
  const harmless = Object.entries(env).filter(([name, value]) => !/^CARRYOVER_/i.test(name) && !value?.includes(key));
  return { ...Object.fromEntries(harmless), ...UNATTENDED };
}
