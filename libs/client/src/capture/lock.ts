import { renameSync, rmdirSync, rmSync, unlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode, makePrivateFolder, modifiedAt, namesIn, readJson } from '../files.js';
import { orderedId } from './fingerprint.js';
import { hasGone, identify, type ProcessRef } from './processes.js';
import type { Spool } from './spool.js';

/** A holder that has shown no life for this long is suspended, or on a machine that we cannot see. */
const ABANDONED_MS = 60_000;

export class LockLostError extends Error {
  constructor() {
    super('Another uploader has taken over.');
  }
}

function removeHolder(folder: string, token: string): void {
  try {
    unlinkSync(join(folder, token));
    rmdirSync(folder);
  } catch (error) {
    if (!hasCode(error, 'ENOENT', 'ENOTEMPTY', 'EEXIST')) throw error;
  }
}

/**
 * The uploader's lock: a folder that holds one file, named by its holder. A folder can be renamed only onto an empty
 * one, and a dead holder's file is removed by name, so two that find the same dead holder cannot both get in.
 */
export class UploadLock {
  private readonly folder: string;

  /** Takes over a lock that was acquired for this process. */
  constructor(
    spool: Spool,
    readonly token: string,
  ) {
    this.folder = spool.path('lock');
  }

  static isHeld(spool: Spool): boolean {
    const folder = spool.path('lock');
    return namesIn(folder).some((token) => {
      const holder = readJson<ProcessRef>(join(folder, token));
      const silence = Date.now() - (modifiedAt(join(folder, token)) ?? 0);
      const dead = silence > ABANDONED_MS || (holder !== undefined && hasGone(holder));
      if (dead) removeHolder(folder, token);
      return !dead;
    });
  }

  static tryAcquire(spool: Spool): UploadLock | undefined {
    if (UploadLock.isHeld(spool)) return undefined;
    const token = orderedId();
    const draft = `${spool.path('lock')}.${token}.tmp`;
    makePrivateFolder(draft);
    writeFileSync(join(draft, token), JSON.stringify(identify(process.pid)), { mode: 0o600 });
    try {
      renameSync(draft, spool.path('lock'));
      return new UploadLock(spool, token);
    } catch (error) {
      rmSync(draft, { recursive: true });
      if (hasCode(error, 'ENOTEMPTY', 'EEXIST', 'EPERM')) return undefined;
      throw error;
    }
  }

  handTo(pid: number): void {
    // Written over in place, so that it cannot bring back a lock that the new holder has released already.
    const holder = JSON.stringify(identify(pid)).padEnd(512);
    try {
      writeFileSync(join(this.folder, this.token), holder, { flag: 'r+' });
    } catch (error) {
      if (!hasCode(error, 'ENOENT')) throw error;
    }
  }

  /** Shows life. Throws if the lock has been taken away. */
  renew(): void {
    const now = new Date();
    try {
      utimesSync(join(this.folder, this.token), now, now);
    } catch (error) {
      throw hasCode(error, 'ENOENT') ? new LockLostError() : error;
    }
  }

  release(): void {
    removeHolder(this.folder, this.token);
  }
}
