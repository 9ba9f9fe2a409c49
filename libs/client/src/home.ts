import { join, resolve } from 'node:path';

export type Env = Record<string, string | undefined>;

export function userHome(env: Env): string {
  return env.HOME || process.getBuiltinModule('node:os').homedir();
}

/** The folder for the sign-in and the spool. */
export function carryoverHome(env: Env = process.env): string {
  return resolve(env.CARRYOVER_HOME || join(userHome(env), '.carryover'));
}
