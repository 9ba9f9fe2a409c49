// Finds the installation for each command that moves its data. A file is verified before anything is made for it.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as admin from '#libs/admin';
import { carryoverHome } from '#libs/client';
import type { Installation } from './installation.js';
import { withInstallation } from './operator.js';
import { keyFileIn } from './secret-key.js';
import { describeServer, runningServers } from './servers.js';

export type { ArchiveSummary, Imported, ImportOptions, Restored } from '#libs/admin';

/** Where the master key is, unless it is a variable. */
export interface KeyPlace {
  key_file: string | null;
}

const keyPlaceOf = ({ keyFolder }: Installation): KeyPlace => ({ key_file: keyFolder ? keyFileIn(keyFolder) : null });

/** A job that lacks the server's variables must fail, and not back up an empty cluster that it has just made. */
function readInstallation(
  work: (installation: Installation, signal: AbortSignal) => Promise<admin.ArchiveSummary>,
): Promise<admin.ArchiveSummary & KeyPlace> {
  const home = carryoverHome(process.env);
  if (!process.env.DATABASE_URL && !existsSync(join(home, 'postgres')))
    throw new Error(`There is no database in ${home}. Set CARRYOVER_HOME or DATABASE_URL as the server has it.`);
  return withInstallation(
    async (installation, { signal }) => ({ ...(await work(installation, signal)), ...keyPlaceOf(installation) }),
    { migrates: false },
  );
}

export const backUp = (file: string): Promise<admin.ArchiveSummary & KeyPlace> =>
  readInstallation(({ config }, signal) => admin.backUp(config, file, signal));

export const exportTenant = (slug: string, file: string): Promise<admin.ArchiveSummary & KeyPlace> =>
  readInstallation(({ config }, signal) => admin.exportTenant(config, slug, file, signal));

export const verify = async (file: string): Promise<admin.ArchiveSummary> => (await admin.verifyArchive(file)).summary;

export async function restore(file: string): Promise<admin.Restored & KeyPlace> {
  const [server] = await runningServers(carryoverHome(process.env));
  if (server)
    throw new Error(
      `A server is running (${describeServer(server)}). Stop it, and restore into an empty installation.`,
    );
  const archive = await admin.verifyArchive(file, 'backup');
  return withInstallation(async (installation, { signal }) => ({
    ...(await admin.restore(installation.config, archive, signal)),
    ...keyPlaceOf(installation),
  }));
}

export async function importTenant(file: string, options: admin.ImportOptions): Promise<admin.Imported> {
  const archive = await admin.verifyArchive(file, 'tenant');
  return withInstallation(({ config }, { signal }) => admin.importTenant(config, archive, options, signal));
}

export const deleteTenant = (slug: string): Promise<admin.Deleted> =>
  withInstallation(({ config }) => admin.deleteTenant(config, slug));
