// The servers that are running from a data folder: a file for each in `servers/`, which counts only while its process lives.
import { join } from 'node:path';
import { addClaim, liveClaims, readIfPresent, withLock, writePrivateFile } from '#libs/cluster';

export interface ServerNote {
  database: 'private' | 'external';
  /** Absent until it listens. */
  url?: string;
  /** Where people reach it, if that is not `url`. */
  publicUrl?: string;
}

export interface RunningServer extends ServerNote {
  pid: number;
}

export interface Registration {
  announce(urls: Pick<ServerNote, 'url' | 'publicUrl'>): Promise<void>;
  release(): Promise<void>;
}

const serialise = (note: ServerNote): string => `${JSON.stringify({ version: 1, ...note })}\n`;

export async function runningServers(home: string): Promise<RunningServer[]> {
  const servers: RunningServer[] = [];
  for (const { pid, path } of await liveClaims(join(home, 'servers'))) {
    const text = await readIfPresent(path);
    if (text) servers.push({ ...(JSON.parse(text) as ServerNote), pid });
  }
  return servers;
}

export function describeServer({ pid, url }: RunningServer): string {
  return `process ${pid}, ${url ? `at ${url}` : 'still starting'}`;
}

/** Any number of servers may share a data folder if all use DATABASE_URL. A private cluster has one. */
export function registerServer(home: string, database: ServerNote['database']): Promise<Registration> {
  return withLock(join(home, 'locks', 'servers'), async () => {
    const rival = (await runningServers(home)).find((other) => [database, other.database].includes('private'));
    if (rival) {
      throw new Error(
        `The data folder ${home} is in use by another Carryover server (${describeServer(rival)}). ` +
          'Stop that one, or give this one its own folder with CARRYOVER_HOME.',
      );
    }
    const claim = await addClaim(join(home, 'servers'), serialise({ database }));
    return {
      announce: (urls) => writePrivateFile(claim.path, serialise({ database, ...urls })),
      release: () => claim.release(),
    };
  });
}
