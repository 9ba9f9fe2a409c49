import { openAdmin, type Rotation } from '#libs/admin';
import { loadConfig, type Config } from '#libs/platform';
import { withInstallation } from './operator.js';
import { keyFileIn, newKey, otherKeyUsers, saveKeys, withKeyFile, type Keys } from './secret-key.js';
import { describeServer, runningServers } from './servers.js';

export interface Rotated extends Rotation {
  /** Null where the key is a variable. */
  key_file: string | null;
  /** Whether a previous key is still set, or still in the file. */
  has_previous_key: boolean;
}

async function reseal(config: Config, { current, previous }: Keys): Promise<Rotation> {
  const keys = { CARRYOVER_SECRET_KEY: current, CARRYOVER_PREVIOUS_SECRET_KEY: previous };
  const admin = await openAdmin(loadConfig({ ...process.env, DATABASE_URL: config.databaseUrl, ...keys }));
  return admin.keyRotation.run().finally(() => admin.close());
}

/** A process that has read the old key would go on sealing under it, and could not open what is under the new one. */
async function demandAlone(home: string): Promise<void> {
  const [server] = await runningServers(home);
  const [pid] = await otherKeyUsers(home);
  const other = server ? `the server (${describeServer(server)})` : pid && `Carryover's process ${pid}`;
  if (other) throw new Error(`The key in ${keyFileIn(home)} cannot be changed while ${other} runs. Stop it first.`);
}

/** At every moment the file has each key that anything is sealed under. A second run finishes what a first began. */
function rotateFile(home: string, config: Config, signal: AbortSignal): Promise<Rotated> {
  return withKeyFile(home, signal, async (found) => {
    await demandAlone(home);
    // A process has one previous key, and the file's is about to take the place of this one.
    const given = process.env.CARRYOVER_PREVIOUS_SECRET_KEY?.trim();
    const first = given ? await reseal(config, { current: found.current, previous: given }) : undefined;

    const keys = found.previous ? found : { current: newKey(), previous: found.current };
    await saveKeys(home, keys);
    const { resealed, unreadable } = await reseal(config, keys);
    const keepsOld = unreadable.length > 0;
    if (!keepsOld) await saveKeys(home, { current: keys.current });
    const total = Math.max(resealed, first?.resealed ?? 0);
    return { resealed: total, unreadable, key_file: keyFileIn(home), has_previous_key: keepsOld };
  });
}

export function rotateSecretKey(): Promise<Rotated> {
  return withInstallation(async ({ config, keyFolder }, { signal }) => {
    if (keyFolder) return rotateFile(keyFolder, config, signal);
    const { secretKey: current, previousSecretKey: previous } = config;
    if (!current)
      throw new Error('Set the new key as CARRYOVER_SECRET_KEY, and the old one as CARRYOVER_PREVIOUS_SECRET_KEY.');
    return { ...(await reseal(config, { current, previous })), key_file: null, has_previous_key: Boolean(previous) };
  });
}
