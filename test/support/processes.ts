import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

/** The ids that a test's commands have written to a file, one on each line. */
export function pidsIn(file: string) {
  return existsSync(file) ? (readFileSync(file, 'utf8').match(/\d+(?=\n)/g) ?? []).map(Number) : [];
}

/** One that has ended, and only waits for its parent to notice, is not. */
export function isRunning(pid: number) {
  if (!existsSync('/proc/self')) return spawnSync('ps', ['-p', String(pid)]).status === 0;
  try {
    return !/\) [ZX] /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
