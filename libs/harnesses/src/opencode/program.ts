// Only opencode itself reads and writes its database.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { stripVTControlCharacters } from 'node:util';
import type { Machine } from '../connector.js';
import { recordsIn } from '../look-up.js';
import { isOnPath } from '../programs.js';
import type { Fields } from '../values.js';

const TIMEOUT_MS = 120_000;
const OFFLINE = { OPENCODE_DISABLE_AUTOUPDATE: '1', OPENCODE_DISABLE_MODELS_FETCH: '1', npm_config_offline: 'true' };

export class Opencode {
  private constructor(
    private readonly machine: Machine,
    readonly scratch: string,
  ) {}

  static async use<Result>(machine: Machine, work: (opencode: Opencode) => Promise<Result>): Promise<Result> {
    if (!isOnPath(machine, 'opencode'))
      throw new Error('There is no program "opencode" on the PATH, and only that can open its sessions.');
    const scratch = mkdtempSync(join(tmpdir(), 'carryover-opencode-'));
    try {
      return await work(new Opencode(machine, scratch));
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  }

  /** With no plugins and no network. Returns the file that holds its output, which it would cut short in a pipe. */
  async run(args: string[], cwd = this.scratch): Promise<string> {
    const path = join(this.scratch, 'output');
    const output = openSync(path, 'w');
    // It exits while it holds a lock in its state folder, for which its next start would wait.
    const env = {
      ...this.machine.env,
      ...OFFLINE,
      HOME: this.machine.userHome,
      XDG_STATE_HOME: this.scratch,
      PWD: cwd,
    };
    const child = spawn('opencode', [...args, '--pure'], {
      cwd,
      env,
      stdio: ['ignore', output, 'pipe'],
      timeout: TIMEOUT_MS,
    });
    closeSync(output);
    const [[code], complaint] = await Promise.all([
      once(child, 'close') as Promise<unknown[]>,
      child.stderr && text(child.stderr),
    ]);
    if (code === 0) return path;
    const cause =
      stripVTControlCharacters(complaint ?? '')
        .trim()
        .slice(-500) || 'it gave no reason';
    throw new Error(`\`opencode ${args[0]}\` failed: ${cause}`);
  }

  /** For a query whose one column is a JSON object. Read the rows before the next run. */
  async select(sql: string): Promise<Iterable<Fields>> {
    return recordsIn(await this.run(['db', sql]));
  }
}

export const sqlText = (value: string): string => `'${value.replaceAll("'", "''")}'`;
