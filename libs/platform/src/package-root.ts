import { existsSync, readFileSync } from 'node:fs';

function findRoot(folder: URL): URL {
  return existsSync(new URL('package.json', folder)) ? folder : findRoot(new URL('..', folder));
}

/** Searched for, since this file runs from `libs/` in tests and from `dist/libs/` otherwise. */
export const PACKAGE_ROOT = findRoot(new URL('.', import.meta.url));

export const { version: VERSION } = JSON.parse(readFileSync(new URL('package.json', PACKAGE_ROOT), 'utf8')) as {
  version: string;
};
