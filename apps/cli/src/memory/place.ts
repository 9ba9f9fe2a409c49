// What a command may tell the server about the current folder.
import { locate, remoteAt, Spool, standingOf, whyLeftOut } from '#libs/client';
import type { Location } from '#libs/contract';

/** The capture rules keep this folder from the server. */
export class LeftOutError extends Error {}

/** Why the rules leave out a folder, if they do. The server is told nothing about it. */
export async function whyFolderIsLeftOut(folder: string, spool = new Spool()): Promise<string | undefined> {
  const { remote, rules, landing, failure } = await standingOf(spool, await remoteAt(folder));
  if (!rules) throw failure;
  return landing?.allowed === false ? whyLeftOut(landing, remote) : undefined;
}

/** `instead` names the options that do without the folder. */
export async function locateHere(instead: string): Promise<Location> {
  const why = await whyFolderIsLeftOut('.');
  if (why) throw new LeftOutError(`The server is not told about this folder, since ${why}. Use ${instead}.`);
  return locate(process.cwd());
}
