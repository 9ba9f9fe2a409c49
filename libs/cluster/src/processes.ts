// A process id alone names nothing for long: ids are reused, quickly in containers and after a reboot.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { readIfPresent } from './files.js';

const STAT_START_TIME = 19;

async function ps(pid: number, column: string): Promise<string | undefined> {
  try {
    const env = { LC_ALL: 'C', TZ: 'UTC' };
    const { stdout } = await promisify(execFile)('/bin/ps', ['-ww', '-o', `${column}=`, '-p', String(pid)], { env });
    return stdout.trim();
  } catch (error) {
    // `ps` exits with 1 when there is no such process. Any other failure must not read as "it has ended".
    if (error instanceof Error && 'code' in error && error.code === 1) return undefined;
    throw error;
  }
}

/** Tells this process from every other that had or will have its id. Undefined once it has ended. */
export async function birthmark(pid: number): Promise<string | undefined> {
  if (process.platform !== 'linux') return (await ps(pid, 'lstart'))?.replace(/\W/g, '');
  const stat = await readIfPresent(`/proc/${pid}/stat`);
  const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ');
  if (!fields || fields[0] === 'Z') return undefined;
  const boot = (await readIfPresent('/proc/sys/kernel/random/boot_id')) ?? '';
  return `${boot.slice(0, 8)}${fields[STAT_START_TIME]}`;
}

/** The words of a process's command line. Empty once it has ended. */
export async function commandLine(pid: number): Promise<string[]> {
  const line = process.platform === 'linux' ? await readIfPresent(`/proc/${pid}/cmdline`) : await ps(pid, 'args');
  return line?.replaceAll('\0', ' ').split(' ').filter(Boolean) ?? [];
}
