import { join, resolve } from 'node:path';
import type { Machine } from '../connector.js';

const under =
  (variable: string, fallback: string) =>
  ({ env, userHome }: Machine): string =>
    resolve(env[variable] || join(userHome, fallback), 'opencode');

export const configFolder = under('XDG_CONFIG_HOME', '.config');
export const dataFolder = under('XDG_DATA_HOME', '.local/share');
export const stateFolder = under('XDG_STATE_HOME', '.local/state');
