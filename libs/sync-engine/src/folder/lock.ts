import { createHash, randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, readlinkSync, rmSync, statSync, utimes, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { FolderBusyError, FolderError, hasCode } from './errors.js';
import { STATE_FOLDER } from './state.js';

const RENEW_MS = 10_000;
/** For a holder whose process we cannot see, on another machine or in a container. */
const ABANDONED_MS = 60_000;

function fromProc(read: () => string | undefined): string {
  try {
    return read() ?? '';
  } catch {
    return '';
  }
}

/** Within it, a pid means the same to everyone. */
function processSpace(): string {
  const space = hostname() + fromProc(() => readlinkSync('/proc/self/ns/pid'));
  return createHash('sha256').update(space).digest('hex').slice(0, 12);
}

/** Tells a process from a later one with its pid. Only Linux knows. */
function startOf(pid: number): string {
  return fromProc(() => {
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)?.split(' ');
    return fields?.[0] === 'Z' ? 'ended' : fields?.[19];
  });
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return !hasCode(error, 'ESRCH');
  }
}

function isAlive(folder: string, claim: string): boolean {
  const [, pid, space, started] = claim.split('.');
  if (space === processSpace()) {
    if (!exists(Number(pid))) return false;
    const start = startOf(Number(pid));
    if (start) return start === started;
  }
  return Date.now() - (statSync(join(folder, claim), { throwIfNoEntry: false })?.mtimeMs ?? 0) < ABANDONED_MS;
}

/** Each sync leaves its claim and then looks for others', so two that start together cannot both get in. */
export class FolderLock {
  private readonly claim: string;
  private readonly renewal: NodeJS.Timeout;

  constructor(private readonly root: string) {
    const folder = join(root, STATE_FOLDER);
    const ours = ['lock', process.pid, processSpace(), startOf(process.pid), randomBytes(4).toString('hex')].join('.');
    this.claim = join(folder, ours);
    writeFileSync(this.claim, '', { flag: 'wx' });
    for (const other of readdirSync(folder).filter((name) => name.startsWith('lock.') && name !== ours)) {
      if (isAlive(folder, other)) {
        rmSync(this.claim);
        throw new FolderBusyError(`Another sync of ${root} is running (process ${other.split('.')[1]}).`);
      }
      rmSync(join(folder, other), { force: true });
    }
    // A claim that cannot be renewed has gone, which `demandHeld` reports.
    this.renewal = setInterval(() => utimes(this.claim, new Date(), new Date(), () => undefined), RENEW_MS).unref();
  }

  /** The claim lies in the folder, so it is also lost once that has been wiped, moved or unmounted. */
  get isHeld(): boolean {
    return existsSync(this.claim);
  }

  demandHeld(): void {
    if (this.isHeld) return;
    throw new FolderError(`${this.root} has been removed, wiped or taken over by another sync. Sync it again.`);
  }

  release(): void {
    clearInterval(this.renewal);
    rmSync(this.claim, { force: true });
  }
}
