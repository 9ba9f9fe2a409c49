import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pluginConnector } from '../plugin-file.js';
import { EXTENSION } from './extension.js';
import { agentFolder } from './folders.js';

export const piConnector = pluginConnector({
  harness: 'pi',
  title: 'pi',
  // Other programs are called `pi` too, so the name on PATH proves nothing.
  isInstalled: (machine) => existsSync(agentFolder(machine)),
  pathOn: (machine) => join(agentFolder(machine), 'extensions/carryover.js'),
  script: EXTENSION,
});
