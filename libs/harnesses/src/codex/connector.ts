import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { saveRestored, type Connector, type Launcher, type Machine, type Receipts } from '../connector.js';
import { hookCommandOf, HookList } from '../hook-list.js';
import { isOurServer, keptWarning, renewed, serverOf, serverProblems } from '../mcp-entry.js';
import { isOnPath } from '../programs.js';
import { SettingsFile } from '../settings-file.js';
import { saveAll } from '../user-file.js';
import { type Fields, fieldsOf } from '../values.js';
import { ConfigFile } from './config-file.js';
import { codexHome, configPath } from './folders.js';
import { MOMENTS } from './hooks.js';
import { HOW_TO_TRUST, trustProblems } from './trust.js';

/** In seconds. Codex gives a turn or a session that is being shut down three at most. */
const handlerOf = (event: string): Fields => ({ timeout: event === 'SessionEnd' || event === 'Interrupt' ? 3 : 10 });

const HOOKS = new HookList('codex', [...MOMENTS.keys()], handlerOf);
const SERVER = ['mcp_servers', 'carryover'];

function openFiles(machine: Machine, receipts: Receipts = {}): { hooks: SettingsFile; config: ConfigFile } {
  const [hooks, config] = [join(codexHome(machine), 'hooks.json'), configPath(machine)];
  return {
    hooks: new SettingsFile(hooks, (receipts[hooks] ??= {})),
    config: new ConfigFile(config, (receipts[config] ??= {})),
  };
}

/** Without the approval mode, `codex exec` refuses every tool that writes. */
function installServer(config: ConfigFile, launcher: Launcher): string[] {
  const present = config.get(...SERVER);
  if (present !== undefined && !isOurServer(present)) return [keptWarning(config.path)];
  const wanted = renewed(present, { ...serverOf(launcher), default_tools_approval_mode: 'approve' });
  const startOf = ({ command, args, env = {} }: Fields): string => JSON.stringify([command, args, env]);
  if (startOf(fieldsOf(present)) === startOf(wanted)) return [];
  config.removeTable(SERVER);
  config.addTable(SERVER, wanted);
  return [];
}

function whyHooksWouldNotRun(hooks: SettingsFile, config: ConfigFile): string[] {
  if (!hooks.isStrictJson)
    return [`${hooks.path} has comments or trailing commas, so Codex ignores it and no hook runs.`];
  if (!hooks.isPlainUtf8) return [`${hooks.path} has a byte-order mark, so Codex ignores it and no hook runs.`];
  if (config.get('features', 'hooks') === false) return [`"features.hooks" is off in ${config.path}, so no hook runs.`];
  return [];
}

export const codexConnector: Connector = {
  harness: 'codex',
  title: 'Codex',

  isInstalled: (machine) => isOnPath(machine, 'codex') || existsSync(codexHome(machine)),

  hookCommand: (launcher) => hookCommandOf('codex', launcher),

  connect(machine, launcher, receipts) {
    const { hooks, config } = openFiles(machine, receipts);
    HOOKS.install(hooks, launcher);
    const warnings = [...installServer(config, launcher), ...whyHooksWouldNotRun(hooks, config)];
    // Where there is a program to ask, `examine` says so for certain.
    if (hooks.changed && !isOnPath(machine, 'codex'))
      warnings.push(`Codex runs no hook until you trust it. ${HOW_TO_TRUST}`);
    return { files: saveAll(hooks, config), warnings };
  },

  disconnect(machine, receipts) {
    const { hooks, config } = openFiles(machine, receipts);
    HOOKS.remove(hooks);
    if (isOurServer(config.get(...SERVER))) config.removeTable(SERVER);
    return saveRestored(receipts, hooks, config);
  },

  inspect(machine) {
    const { hooks, config } = openFiles(machine);
    return HOOKS.inspect(hooks, [...whyHooksWouldNotRun(hooks, config), ...serverProblems(config.get(...SERVER))]);
  },

  examine: (machine) => trustProblems(machine, (command) => HOOKS.isOurs(command)),
};
