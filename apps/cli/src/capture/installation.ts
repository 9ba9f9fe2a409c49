import { execFile } from 'node:child_process';
import { join, resolve } from 'node:path';
import { Argument } from 'commander';
import { carryoverHome, messageOf, parseObject, readJson, userHome, writePrivate } from '#libs/client';
import { type Connector, CONNECTORS, type Launcher, type Machine, type Receipts } from '#libs/harnesses';
import { warn } from '../output.js';
import { BIN } from '../package.js';
import { PROBE_FIELD } from './hook.js';

const PROBE_TIMEOUT_MS = 15_000;
const RECEIPTS_VERSION = 1;

export const UPLOADER_SCRIPT = join(BIN, '../../dist/uploader.cjs');

export const thisMachine = (): Machine => ({ userHome: userHome(process.env), env: process.env });

/** An agent that is started from a desktop lacks the shell's variables, and some give an MCP server only a few. */
export function thisLauncher(): Launcher {
  const home = carryoverHome();
  const isDefault = home === carryoverHome({ HOME: process.env.HOME });
  const authorities = process.env.NODE_EXTRA_CA_CERTS;
  const env = {
    ...(!isDefault && { CARRYOVER_HOME: home }),
    ...(authorities && { NODE_EXTRA_CA_CERTS: resolve(authorities) }),
  };
  return { node: process.execPath, script: BIN, env };
}

export function harnessArgument(byDefault: string): Argument {
  const names = CONNECTORS.map(({ harness }) => harness);
  return new Argument('[harness]', `the coding agent (default: ${byDefault})`).choices(names);
}

/** One whose settings are broken fails the command, but holds up no other. */
export async function forEachHarness<Result>(
  connectors: Connector[],
  act: (connector: Connector) => Result | Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const connector of connectors) {
    try {
      results.push(await act(connector));
    } catch (error) {
      warn(`carryover: ${connector.title}: ${messageOf(error)}`);
      process.exitCode = 1;
    }
  }
  return results;
}

export function getConnector(harness: string): Connector {
  const connector = CONNECTORS.find((candidate) => candidate.harness === harness);
  if (!connector) throw new Error(`Carryover cannot connect "${harness}".`);
  return connector;
}

/** Runs `change` with the receipts of earlier connections, and keeps them as it leaves them. */
export function withReceipts<Result>(change: (receipts: Receipts) => Result): Result {
  const path = join(carryoverHome(), 'connections.json');
  const files = readJson<{ files?: Receipts }>(path)?.files ?? {};
  const result = change(files);
  writePrivate(path, JSON.stringify({ version: RECEIPTS_VERSION, files }));
  return result;
}

/**
 * Runs a hook's command as a harness would, in a shell with none of Carryover's variables, and sends it a test event.
 * Returns what is wrong, if anything is.
 */
export function probeHook(command: string): Promise<string | undefined> {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('CARRYOVER_')));
  return new Promise((resolve) => {
    const child = execFile('sh', ['-c', command], { env, timeout: PROBE_TIMEOUT_MS }, (error, stdout, stderr) => {
      const home = parseObject(stdout)?.[PROBE_FIELD];
      if (home === carryoverHome()) return resolve(undefined);
      if (typeof home === 'string') return resolve(`The hook keeps its files in ${home}, not in ${carryoverHome()}.`);
      const said = stderr.trim().split('\n');
      const cause = said.find((line) => line.startsWith('Error')) ?? (said[0] || error?.message) ?? 'it gave no answer';
      resolve(`The hook's command does not work: ${cause}`);
    });
    child.stdin?.on('error', () => {}).end(JSON.stringify({ [PROBE_FIELD]: true }));
  });
}
