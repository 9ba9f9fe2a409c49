import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { NotSignedInError } from './errors.js';
import { readIfExists, writePrivate } from './files.js';
import { carryoverHome, type Env } from './home.js';

export const DEFAULT_URL = 'http://127.0.0.1:7420';

/** The contract's `Me` fits. */
export interface Who {
  tenant: { id: string; slug: string };
  member: { id: string; email: string };
}

export interface SignIn {
  url: string;
  key: string;
  /** Unknown for a key from the environment. */
  who?: Who;
  /** The chosen workspace's id or name. With none, the server goes by the remote, or takes the member's first. */
  workspace?: string;
}

const VERSION = 1;

export const signInPath = (env: Env): string => join(carryoverHome(env), 'sign-in.json');

/** A token comes from the browser flow, and is this machine's alone. An API key may be in use elsewhere. */
export const isToken = (key: string): boolean => key.startsWith('cot_');

/** The server's address with no trailing slash, and without the `/v1` that every route brings. */
export function serverUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new Error(`"${text}" is not a server's address. Give one such as ${DEFAULT_URL}.`);
  }
  return url.origin + url.pathname.replace(/(?:\/v1)?\/*$/, '');
}

export function saveSignIn({ url, key, who, workspace }: SignIn, env: Env = process.env): void {
  const saved = {
    version: VERSION,
    url: serverUrl(url),
    key,
    who: who && {
      tenant: { id: who.tenant.id, slug: who.tenant.slug },
      member: { id: who.member.id, email: who.member.email },
    },
    workspace,
  };
  writePrivate(signInPath(env), `${JSON.stringify(saved, null, 2)}\n`);
}

export function removeSignIn(env: Env = process.env): void {
  rmSync(signInPath(env), { force: true });
}

/** The sign-in on disk, whatever the environment says. */
export function readSavedSignIn(env: Env = process.env): SignIn | undefined {
  const text = readIfExists(signInPath(env));
  if (text === undefined) return undefined;
  try {
    const { url, key, who, workspace } = JSON.parse(text.trimStart()) as Partial<SignIn>;
    if (typeof url === 'string' && typeof key === 'string') return { url, key, who, workspace };
  } catch {
    // The parser's message would quote the file, and so the key.
  }
  throw new NotSignedInError(`The sign-in in ${signInPath(env)} is damaged.`);
}

/** `CARRYOVER_URL`, `CARRYOVER_API_KEY` and `CARRYOVER_WORKSPACE` each override their part of the saved sign-in. */
export function readSignIn(env: Env = process.env): SignIn | undefined {
  const givenUrl = env.CARRYOVER_URL?.trim();
  const givenKey = env.CARRYOVER_API_KEY?.trim();
  const workspace = env.CARRYOVER_WORKSPACE?.trim() || undefined;
  if (givenUrl && givenKey) return { url: serverUrl(givenUrl), key: givenKey, workspace };
  const saved = readSavedSignIn(env);
  const key = givenKey || saved?.key;
  if (!key) return undefined;
  const url = givenUrl ? serverUrl(givenUrl) : (saved?.url ?? DEFAULT_URL);
  if (key !== saved?.key) return { url, key, workspace };
  return { url, key, who: saved.who, workspace: workspace ?? saved.workspace };
}

export function requireSignIn(env: Env = process.env): SignIn {
  const signIn = readSignIn(env);
  if (!signIn) throw new NotSignedInError();
  return signIn;
}
