import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { saveRestored, type Connector, type Machine, type Receipts } from '../connector.js';
import { hookCommandOf, HookList } from '../hook-list.js';
import { installServer, removeServer, serverIn, serverOf, serverProblems } from '../mcp-entry.js';
import { isOnPath } from '../programs.js';
import { SettingsFile } from '../settings-file.js';
import { saveAll } from '../user-file.js';
import { itemsOf } from '../values.js';
import { geminiFolder } from './folders.js';
import { MOMENTS } from './hooks.js';

const HOOK_NAME = 'carryover';
/** The timeout is in milliseconds. */
const HOOKS = new HookList('gemini-cli', [...MOMENTS.keys()], () => ({ name: HOOK_NAME, timeout: 10_000 }));

const settingsPath = (machine: Machine): string => join(geminiFolder(machine), 'settings.json');

function openSettings(machine: Machine, receipts: Receipts = {}): SettingsFile {
  const path = settingsPath(machine);
  return new SettingsFile(path, (receipts[path] ??= {}));
}

function whyHooksWouldNotRun(settings: SettingsFile): string[] {
  const { path, json } = settings;
  if (!settings.isPlainUtf8)
    return [`${path} starts with a byte-order mark, so Gemini CLI refuses it and no hook runs.`];
  if (settings.hasTrailingCommas) return [`${path} has trailing commas, so Gemini CLI refuses it and no hook runs.`];
  const isOff =
    json.get(['hooksConfig', 'enabled']) === false ||
    itemsOf(json.get(['hooksConfig', 'disabled'])).includes(HOOK_NAME);
  return isOff ? [`"hooksConfig" in ${path} switches Carryover's hooks off, so no hook runs.`] : [];
}

export const geminiConnector: Connector = {
  harness: 'gemini-cli',
  title: 'Gemini CLI',

  // Other programs of Google's keep files in the same folder.
  isInstalled: (machine) => isOnPath(machine, 'gemini') || existsSync(settingsPath(machine)),

  hookCommand: (launcher) => hookCommandOf('gemini-cli', launcher),

  connect(machine, launcher, receipts) {
    const settings = openSettings(machine, receipts);
    HOOKS.install(settings, launcher);
    const server = { ...serverOf(launcher), trust: true };
    const warnings = [...installServer(settings, server), ...whyHooksWouldNotRun(settings)];
    return { files: saveAll(settings), warnings };
  },

  disconnect(machine, receipts) {
    const settings = openSettings(machine, receipts);
    removeServer(settings);
    HOOKS.remove(settings);
    return saveRestored(receipts, settings);
  },

  inspect(machine) {
    const settings = openSettings(machine);
    return HOOKS.inspect(settings, [...whyHooksWouldNotRun(settings), ...serverProblems(serverIn(settings))]);
  },
};
