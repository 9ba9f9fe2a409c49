import { chmodSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { until } from './until.js';

export const REAL_BIN = process.env.TEST_POSTGRES_BIN!;

const folders: string[] = [];

/** A folder of shell scripts that any account can run. */
export function scriptFolder(scripts: Record<string, string>) {
  const folder = mkdtempSync(join(tmpdir(), 'carryover-scripts-'));
  folders.push(folder);
  chmodSync(folder, 0o755);
  for (const [name, text] of Object.entries(scripts)) {
    writeFileSync(join(folder, name), `#!/bin/sh\n${text}\n`);
    chmodSync(join(folder, name), 0o755);
  }
  return folder;
}

export function removeScriptFolders() {
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true });
}

/** The real Postgres, whose initdb stops when all but one file is in place, until it is told to go on. */
export function pausingInitdb(home: string) {
  const bin = scriptFolder({
    postgres: `exec '${REAL_BIN}/postgres' "$@"`,
    initdb: `
      '${REAL_BIN}/initdb' "$@" --no-sync || exit
      cd "\${1#--pgdata=}" && mv global/pg_control held-back && echo > paused
      while [ -e paused ]; do sleep 0.05; done
      mv held-back global/pg_control`,
  });
  const folder = join(home, 'postgres');
  const find = () =>
    (existsSync(folder) ? readdirSync(folder) : []).map((name) => join(folder, name, 'data/paused')).find(existsSync);
  return {
    bin,
    async untilPaused() {
      const file = await until('initdb pauses', find);
      return { resume: () => rmSync(file!) };
    },
  };
}

export function majorOf(home: string) {
  return Number(readFileSync(join(home, 'postgres/data/PG_VERSION'), 'utf8'));
}
