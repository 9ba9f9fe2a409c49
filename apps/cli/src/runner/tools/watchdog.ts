import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';

/**
 * Waits for its input to end. Then it kills the shell's process group and, where there is a /proc, each process that has
 * left the group but has inherited the shell's mark. It looks again, since one may have forked meanwhile.
 */
const SCRIPT = `
trap '' HUP INT TERM
read -r _
kill -s KILL -- "-$1"
for _ in 1 2 3 4 5 6 7 8 9 10; do
  marked=$(printf '%s\\n' /proc/[0-9]*/environ | xargs grep -lsF -e "$2=" | cut -d/ -f3)
  [ -n "$marked" ] || break
  kill -s KILL $marked
done`;

/** The name of a variable that only one shell and its descendants have. */
export const newMark = (): string => `RUNNER_SHELL_${randomBytes(12).toString('hex')}`;

/**
 * Gives the function that ends a shell with all that it has started. The killing is done by a process of its own, at the
 * end of a pipe that only we hold, so it also happens if the runner is killed.
 */
export function watchOver(pid: number, mark: string): () => Promise<void> {
  const watchdog = spawn('/bin/sh', ['-c', SCRIPT, 'watchdog', String(pid), mark], {
    cwd: '/',
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const ended = new Promise<void>((resolve) => watchdog.on('exit', () => resolve()).on('error', () => resolve()));
  return () => {
    watchdog.stdin.destroy();
    return ended;
  };
}
