import { makePrivateFolder, messageOf } from '#libs/client';
import { CannotBegin } from './cannot-begin.js';
import { isFolder, resolveLinks } from './paths.js';
import type { Reach } from './reach.js';

/** The real path of a session's working directory. Only a fresh one is ever created, and none is ever deleted. */
export function enterWorkdir(named: string | null, reach: Reach): string {
  const path = named ?? reach.freshFolder;
  let real: string;
  try {
    if (named === null) makePrivateFolder(path);
    real = resolveLinks(path);
  } catch (error) {
    throw new CannotBegin('workdir_not_found', `${path} cannot be its working directory: ${messageOf(error)}`);
  }
  // In this order, so that a session cannot find out what exists elsewhere.
  if (reach.accessTo(real) !== 'write')
    throw new CannotBegin('workdir_not_allowed', `${real} is outside the folders that this runner allows.`);
  if (!isFolder(real)) throw new CannotBegin('workdir_not_found', `There is no folder ${path}.`);
  return real;
}
