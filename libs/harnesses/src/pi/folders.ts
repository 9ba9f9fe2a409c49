import { join, resolve } from 'node:path';
import type { Machine } from '../connector.js';
import { pathsIn } from '../look-up.js';
import { settingIn } from '../settings-file.js';
import { stringOf } from '../values.js';

const expand = (path: string, { userHome }: Machine): string => path.replace(/^~(?=\/|$)/, () => userHome);

export function agentFolder(machine: Machine): string {
  return resolve(expand(machine.env.PI_CODING_AGENT_DIR || '~/.pi/agent', machine));
}

/** One that the user chose holds the sessions of every project, side by side. */
function chosenSessionFolder(machine: Machine): string | undefined {
  const chosen = machine.env.PI_CODING_AGENT_SESSION_DIR || settingOf(machine, 'sessionDir');
  return chosen && expand(chosen, machine);
}

export const settingOf = (machine: Machine, name: string): string | undefined =>
  stringOf(settingIn(join(agentFolder(machine), 'settings.json'), [name]));

export function sessionFolder(machine: Machine, cwd: string): string {
  const name = `--${cwd.replace(/^[/\\]/, '').replace(/[/\\:]/g, '-')}--`;
  return resolve(cwd, chosenSessionFolder(machine) ?? join(agentFolder(machine), 'sessions', name));
}

export function transcriptsOn(machine: Machine): string[] {
  const folders = [...pathsIn(join(agentFolder(machine), 'sessions')), chosenSessionFolder(machine) ?? []].flat();
  return [...new Set(folders.flatMap((folder) => pathsIn(resolve(folder), /\.jsonl$/)))];
}
