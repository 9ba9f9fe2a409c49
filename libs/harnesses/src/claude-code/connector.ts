import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { saveRestored, type Connector, type Machine, type Receipts } from '../connector.js';
import { hookCommandOf, HookList } from '../hook-list.js';
import { installServer, isOurServer, removeServer, serverIn, serverOf, serverProblems } from '../mcp-entry.js';
import { isOnPath } from '../programs.js';
import { SettingsFile } from '../settings-file.js';
import { saveAll } from '../user-file.js';
import { itemsOf } from '../values.js';
import { configFolder, statePath } from './folders.js';
import { MOMENTS } from './hooks.js';

/** The timeout is in seconds. By default `SessionEnd` gets about one, which a busy machine can miss. */
const HOOKS = new HookList('claude-code', [...MOMENTS.keys()], () => ({ timeout: 10 }));
const ALLOWED = ['permissions', 'allow'];
const PERMISSION = 'mcp__carryover';

/** Hooks and permissions are in the settings; a user's MCP servers are in the file where Claude Code keeps its state. */
function openFiles(machine: Machine, receipts: Receipts = {}): Record<'settings' | 'state', SettingsFile> {
  const open = (path: string): SettingsFile => new SettingsFile(path, (receipts[path] ??= {}));
  return { settings: open(join(configFolder(machine), 'settings.json')), state: open(statePath(machine)) };
}

function whyHooksWouldNotRun(settings: SettingsFile): string[] {
  if (!settings.isStrictJson) {
    return [`${settings.path} has comments or trailing commas, so Claude Code ignores it and no hook runs.`];
  }
  if (settings.json.get(['disableAllHooks']) === true)
    return [`"disableAllHooks" is set in ${settings.path}, so no hook runs.`];
  return [];
}

export const claudeCodeConnector: Connector = {
  harness: 'claude-code',
  title: 'Claude Code',

  isInstalled: (machine) => isOnPath(machine, 'claude') || existsSync(statePath(machine)),

  hookCommand: (launcher) => hookCommandOf('claude-code', launcher),

  connect(machine, launcher, receipts) {
    const { settings, state } = openFiles(machine, receipts);
    const connected = HOOKS.isIn(settings);
    HOOKS.install(settings, launcher);
    if (!settings.items(ALLOWED).includes(PERMISSION)) settings.push(ALLOWED, PERMISSION);
    else if (!connected) settings.receipt.theirs = [PERMISSION];
    const server = { type: 'stdio', ...serverOf(launcher) };
    const warnings = [...installServer(state, server), ...whyHooksWouldNotRun(settings)];
    return { files: saveAll(settings, state), warnings };
  },

  disconnect(machine, receipts) {
    const { settings, state } = openFiles(machine, receipts);
    const connected = isOurServer(serverIn(state)) || HOOKS.isIn(settings);
    const permission = itemsOf(settings.json.get(ALLOWED)).lastIndexOf(PERMISSION);
    if (connected && permission >= 0 && !settings.receipt.theirs?.includes(PERMISSION)) {
      settings.remove([...ALLOWED, permission]);
    }
    HOOKS.remove(settings);
    removeServer(state);
    return saveRestored(receipts, settings, state);
  },

  inspect(machine) {
    const { settings, state } = openFiles(machine);
    return HOOKS.inspect(settings, [...whyHooksWouldNotRun(settings), ...serverProblems(serverIn(state))]);
  },
};
