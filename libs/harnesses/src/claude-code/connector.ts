import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Connector, Launcher, Machine, Receipts } from '../connector.js';
import type { JSONPath } from '../json-text.js';
import { isOnPath } from '../programs.js';
import { saveAll, SettingsFile } from '../settings-file.js';
import { commandLine } from '../shell.js';
import { fieldsOf, itemsOf, stringOf } from '../values.js';
import { MOMENTS } from './hooks.js';

const OUR_HOOK = /(?:^|[\s/\\'"])carryover(?:\.js)?['"]? hook claude-code(?: \|\| true)?$/;
/** In seconds. By default `SessionEnd` gets about one, which a busy machine can miss. */
const HOOK_TIMEOUT = 10;
const SERVER = ['mcpServers', 'carryover'];
const ALLOWED = ['permissions', 'allow'];
const PERMISSION = 'mcp__carryover';

/** Hooks and permissions are in the settings; a user's MCP servers are in the file where Claude Code keeps its state. */
function openFiles({ env, userHome }: Machine, receipts: Receipts = {}): Record<'settings' | 'state', SettingsFile> {
  const folder = env.CLAUDE_CONFIG_DIR ? resolve(env.CLAUDE_CONFIG_DIR) : undefined;
  const open = (path: string): SettingsFile => new SettingsFile(path, (receipts[path] ??= {}));
  return {
    settings: open(join(folder ?? join(userHome, '.claude'), 'settings.json')),
    state: open(join(folder ?? userHome, '.claude.json')),
  };
}

/** Whichever installation of Carryover put them there. */
function ourHooks(settings: SettingsFile, event: string): { path: JSONPath; command: string }[] {
  return itemsOf(settings.json.get(['hooks', event])).flatMap((group, groupIndex) =>
    itemsOf(fieldsOf(group).hooks).flatMap((hook, index) => {
      const command = stringOf(fieldsOf(hook).command) ?? '';
      return OUR_HOOK.test(command) ? [{ path: ['hooks', event, groupIndex, 'hooks', index], command }] : [];
    }),
  );
}

/** From the back, so that the paths of the others stay true. */
function removeHooks(settings: SettingsFile, hooks: { path: JSONPath }[]): void {
  for (const { path } of hooks.toReversed()) {
    const alone = itemsOf(settings.json.get(path.slice(0, -1))).length === 1;
    settings.remove(alone ? path.slice(0, -2) : path);
  }
}

function installHooks(settings: SettingsFile, command: string): void {
  for (const event of MOMENTS.keys()) {
    const [first, ...copies] = ourHooks(settings, event);
    removeHooks(settings, copies);
    if (!first) settings.push(['hooks', event], { hooks: [{ type: 'command', command, timeout: HOOK_TIMEOUT }] });
    else if (first.command !== command) settings.json.replace([...first.path, 'command'], command);
  }
}

function isOurServer(server: unknown): boolean {
  const [script, command] = itemsOf(fieldsOf(server).args);
  return command === 'mcp' && String(script).endsWith('carryover.js');
}

function installServer(state: SettingsFile, { node, script, env }: Launcher): string[] {
  const server = { type: 'stdio', command: node, args: [script, 'mcp'], env };
  const present = state.json.get(SERVER);
  if (present === undefined) state.add(SERVER, server);
  else if (!isOurServer(present)) return [`${state.path} has an MCP server "carryover" of your own, which was kept.`];
  else if (JSON.stringify(present) !== JSON.stringify(server)) state.json.replace(SERVER, server);
  return [];
}

function whyHooksWouldNotRun(settings: SettingsFile): string[] {
  if (!settings.isStrictJson) {
    return [`${settings.path} has comments or trailing commas, so Claude Code ignores it and no hook runs.`];
  }
  if (settings.json.get(['disableAllHooks']) === true)
    return [`"disableAllHooks" is set in ${settings.path}, so no hook runs.`];
  return [];
}

function serverProblems(state: SettingsFile): string[] {
  const server = state.json.get(SERVER);
  if (server === undefined) return ['The MCP server is not installed.'];
  const { command, args } = fieldsOf(server);
  const paths = isOurServer(server) ? [command, itemsOf(args)[0]].map(String) : [];
  return paths.filter((path) => !existsSync(path)).map((path) => `The MCP server needs ${path}, which is gone.`);
}

export const claudeCodeConnector: Connector = {
  harness: 'claude-code',
  title: 'Claude Code',

  isInstalled: (machine) => isOnPath(machine, 'claude') || existsSync(openFiles(machine).state.path),

  hookCommand: (launcher) => `${commandLine(launcher, 'hook', 'claude-code')} || true`,

  connect(machine, launcher, receipts) {
    const { settings, state } = openFiles(machine, receipts);
    const connected = [...MOMENTS.keys()].some((event) => ourHooks(settings, event).length > 0);
    installHooks(settings, this.hookCommand(launcher));
    if (!settings.items(ALLOWED).includes(PERMISSION)) settings.push(ALLOWED, PERMISSION);
    else if (!connected) settings.receipt.theirs = [PERMISSION];
    const warnings = [...installServer(state, launcher), ...whyHooksWouldNotRun(settings)];
    return { files: saveAll(settings, state), warnings };
  },

  disconnect(machine, receipts) {
    const { settings, state } = openFiles(machine, receipts);
    const events = Object.keys(fieldsOf(settings.json.get(['hooks'])));
    const connected =
      isOurServer(state.json.get(SERVER)) || events.some((event) => ourHooks(settings, event).length > 0);
    const permission = itemsOf(settings.json.get(ALLOWED)).lastIndexOf(PERMISSION);
    if (connected && permission >= 0 && !settings.receipt.theirs?.includes(PERMISSION)) {
      settings.remove([...ALLOWED, permission]);
    }
    for (const event of events) removeHooks(settings, ourHooks(settings, event));
    if (isOurServer(state.json.get(SERVER))) state.remove(SERVER);
    const files = saveAll(settings, state);
    for (const { path } of files) delete receipts[path];
    return { files, warnings: [] };
  },

  inspect(machine) {
    const { settings, state } = openFiles(machine);
    const events = [...MOMENTS.keys()];
    const hookCommand = events.flatMap((event) => ourHooks(settings, event))[0]?.command;
    if (hookCommand === undefined) return { problems: [] };
    const missing = events.filter((event) => ourHooks(settings, event).length === 0);
    const problems = [
      ...(missing.length > 0 ? [`There is no hook for ${missing.join(', ')}.`] : []),
      ...whyHooksWouldNotRun(settings),
      ...serverProblems(state),
    ];
    return { hookCommand, problems };
  },
};
