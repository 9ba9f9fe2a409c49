import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Connector, Machine } from '../connector.js';
import { hookCommandOf } from '../hook-list.js';
import { PluginFile } from '../plugin-file.js';
import { EXTENSION } from './extension.js';
import { agentFolder } from './folders.js';

const extensionOn = (machine: Machine): PluginFile =>
  new PluginFile(join(agentFolder(machine), 'extensions/carryover.js'), EXTENSION);

export const piConnector: Connector = {
  harness: 'pi',
  title: 'pi',

  // Other programs are called `pi` too, so the name on PATH proves nothing.
  isInstalled: (machine) => existsSync(agentFolder(machine)),

  hookCommand: (launcher) => hookCommandOf('pi', launcher),

  connect(machine, launcher) {
    return { files: [extensionOn(machine).install(this.hookCommand(launcher))], warnings: [] };
  },

  disconnect: (machine) => ({ files: [extensionOn(machine).remove()], warnings: [] }),

  inspect: (machine) => extensionOn(machine).inspect(),
};
