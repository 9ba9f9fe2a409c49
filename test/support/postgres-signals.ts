import { execFileSync } from 'node:child_process';

function signal(pid: number, name: NodeJS.Signals) {
  try {
    process.kill(pid, name);
  } catch {
    // It has ended meanwhile.
  }
}

/** Stops a postmaster and all of its children where they are, and gives what sends them all a further signal. */
export function freeze(postmaster: number) {
  // First, so that it has no more children than those that are listed.
  signal(postmaster, 'SIGSTOP');
  const children = execFileSync('ps', ['-A', '-o', 'pid=,ppid='], { encoding: 'utf8' })
    .split('\n')
    .map((line) => line.trim().split(/\s+/).map(Number))
    .flatMap(([pid, parent]) => (parent === postmaster ? [pid] : []));
  for (const pid of children) signal(pid, 'SIGSTOP');
  return (name: 'SIGCONT' | 'SIGKILL') => {
    for (const pid of [...children, postmaster]) signal(pid, name);
  };
}
