import { join, resolve } from 'node:path';
import type { Machine } from '../connector.js';

export const configFolder = ({ env, userHome }: Machine): string =>
  env.CLAUDE_CONFIG_DIR ? resolve(env.CLAUDE_CONFIG_DIR) : join(userHome, '.claude');

export const statePath = (machine: Machine): string =>
  join(machine.env.CLAUDE_CONFIG_DIR ? configFolder(machine) : machine.userHome, '.claude.json');
