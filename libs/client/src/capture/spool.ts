import { appendFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { HARNESSES, type Harness } from '#libs/contract';
import { makePrivateFolder, sizeOf } from '../files.js';
import { carryoverHome, type Env } from '../home.js';
import { fingerprint } from './fingerprint.js';

const FORMAT = 'v1';
const MAX_LOG_BYTES = 1024 * 1024;

type Part = 'inbox' | 'live' | 'cursors' | 'outbox' | 'rules' | 'verdicts' | 'lock' | 'status.json' | 'noticed';

export interface SessionRef {
  harness: Harness;
  externalId: string;
}

/** A file name for the session, whatever its id holds. */
export function nameOf({ harness, externalId }: SessionRef): string {
  return `${harness}-${externalId.replace(/[^\w-]/g, '_').slice(0, 36)}-${fingerprint(externalId)}`;
}

/** The harness of a session that `nameOf` has named. No harness's name starts with another's. */
export const harnessOf = (name: string): Harness | undefined =>
  HARNESSES.find((harness) => name.startsWith(`${harness}-`));

/** Where capture keeps things on disk. `docs/capture.md` describes the format. */
export class Spool {
  readonly home: string;
  readonly root: string;
  readonly logPath: string;

  constructor(readonly env: Env = process.env) {
    this.home = carryoverHome(env);
    this.root = join(this.home, 'spool', FORMAT);
    this.logPath = join(this.home, 'capture.log');
  }

  path(part: Part, ...rest: string[]): string {
    return join(this.root, part, ...rest);
  }

  /** Never throws, and must never be given captured text. */
  log(message: string): void {
    try {
      makePrivateFolder(this.home);
      if ((sizeOf(this.logPath) ?? 0) > MAX_LOG_BYTES) renameSync(this.logPath, `${this.logPath}.1`);
      const line = `${new Date().toISOString()} ${message.replace(/\p{Cc}+/gu, ' ')}\n`;
      appendFileSync(this.logPath, line, { mode: 0o600 });
    } catch {
      // There is nowhere else to say it.
    }
  }
}
