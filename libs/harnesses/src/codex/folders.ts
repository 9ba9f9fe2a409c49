import { join, resolve } from 'node:path';
import type { Machine } from '../connector.js';

export const codexHome = ({ env, userHome }: Machine): string =>
  env.CODEX_HOME ? resolve(env.CODEX_HOME) : join(userHome, '.codex');

export const configPath = (machine: Machine): string => join(codexHome(machine), 'config.toml');
