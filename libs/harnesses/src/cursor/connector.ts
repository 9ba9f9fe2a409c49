import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { saveRestored, type Connector, type Machine, type Receipts } from '../connector.js';
import { hookCommandOf, HookList } from '../hook-list.js';
import { installServer, removeServer, serverIn, serverOf, serverProblems } from '../mcp-entry.js';
import { isOnPath } from '../programs.js';
import { SettingsFile } from '../settings-file.js';
import { saveAll } from '../user-file.js';
import { fieldsOf } from '../values.js';
import { MOMENTS } from './hooks.js';

const HOOKS = new HookList('cursor', [...MOMENTS.keys()], () => ({ timeout: 10 }), 'flat');
const VERSION = 'version';

function openFiles({ userHome }: Machine, receipts: Receipts = {}): Record<'hooks' | 'servers', SettingsFile> {
  const open = (path: string): SettingsFile => new SettingsFile(path, (receipts[path] ??= {}));
  return { hooks: open(join(userHome, '.cursor/hooks.json')), servers: open(join(userHome, '.cursor/mcp.json')) };
}

export const cursorConnector: Connector = {
  harness: 'cursor',
  title: 'Cursor',

  isInstalled: (machine) =>
    ['cursor', 'cursor-agent'].some((program) => isOnPath(machine, program)) ||
    existsSync(join(machine.userHome, '.cursor')),

  hookCommand: (launcher) => hookCommandOf('cursor', launcher),

  connect(machine, launcher, receipts) {
    const { hooks, servers } = openFiles(machine, receipts);
    if (hooks.json.get([VERSION]) === undefined) hooks.add([VERSION], 1);
    else if (!HOOKS.isIn(hooks)) hooks.receipt.theirs = [VERSION];
    HOOKS.install(hooks, launcher);
    const warnings = installServer(servers, { type: 'stdio', ...serverOf(launcher) });
    return { files: saveAll(hooks, servers), warnings };
  },

  disconnect(machine, receipts) {
    const { hooks, servers } = openFiles(machine, receipts);
    HOOKS.remove(hooks);
    // Any hook that is left needs the version.
    const isSpare =
      VERSION in fieldsOf(hooks.json.get([])) && Object.values(fieldsOf(hooks.json.get(['hooks']))).flat().length === 0;
    if (hooks.changed && isSpare && !hooks.receipt.theirs?.includes(VERSION)) hooks.remove([VERSION]);
    removeServer(servers);
    return saveRestored(receipts, hooks, servers);
  },

  inspect(machine) {
    const { hooks, servers } = openFiles(machine);
    return HOOKS.inspect(hooks, serverProblems(serverIn(servers)));
  },
};
