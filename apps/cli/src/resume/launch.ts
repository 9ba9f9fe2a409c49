import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import type { Argv } from '#libs/harnesses';

/** The terminal sends these to the program as well, and they are for it to answer. */
const FROM_TERMINAL = ['SIGINT', 'SIGQUIT'] as const;
const PASSED_ON = ['SIGTERM', 'SIGHUP'] as const;

/** Gives the terminal to a program. Returns its exit code, as a shell would. */
export async function launch([program, ...args]: Argv, cwd: string): Promise<number> {
  const child = spawn(program, args, { cwd, env: { ...process.env, PWD: cwd }, stdio: 'inherit' });
  for (const signal of FROM_TERMINAL) process.on(signal, () => undefined);
  for (const signal of PASSED_ON) process.on(signal, () => child.kill(signal));
  const [code, signal] = (await once(child, 'exit')) as [number, null] | [null, NodeJS.Signals];
  return signal === null ? code : 128 + constants.signals[signal];
}
