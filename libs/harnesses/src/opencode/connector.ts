import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pluginConnector } from '../plugin-file.js';
import { isOnPath } from '../programs.js';
import { configFolder } from './folders.js';
import { PLUGIN } from './plugin.js';

export const opencodeConnector = pluginConnector({
  harness: 'opencode',
  title: 'opencode',
  isInstalled: (machine) => isOnPath(machine, 'opencode') || existsSync(configFolder(machine)),
  pathOn: (machine) => join(configFolder(machine), 'plugins/carryover.js'),
  script: PLUGIN,
});
