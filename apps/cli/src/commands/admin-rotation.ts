import type { Command } from 'commander';
import { plural } from '#libs/contract';
import { leaf } from '../help.js';
import { report, type JsonOption } from '../output.js';
import type { Rotated } from '../server/rotation.js';

function describeRotation({ resealed, unreadable, key_file, has_previous_key }: Rotated): string {
  const done = `Encrypted ${plural(resealed, 'secret')} afresh.`;
  if (unreadable.length > 0)
    return [`${done} No key opens these:`, ...unreadable.map(({ tenant, what }) => `${tenant}: ${what}`)].join('\n  ');
  if (key_file) return `${done} The new key is in ${key_file}. Back it up.`;
  return has_previous_key
    ? `${done} Nothing needs the old key now, so unset CARRYOVER_PREVIOUS_SECRET_KEY.`
    : 'Nothing changed: all is under CARRYOVER_SECRET_KEY. To change keys, set a new one there, and this one as CARRYOVER_PREVIOUS_SECRET_KEY.';
}

async function rotate(options: JsonOption): Promise<void> {
  const rotated = await (await import('../server/rotation.js')).rotateSecretKey();
  report(options, rotated, describeRotation);
  const { unreadable, key_file } = rotated;
  if (unreadable.length === 0) return;
  throw new Error(
    `${plural(unreadable.length, 'secret')} could not be read. ${key_file ? `The old key stays in ${key_file}` : 'Keep the old key'}. ` +
      'Set each again or give its key as CARRYOVER_PREVIOUS_SECRET_KEY, then repeat this.',
  );
}

export function registerRotation(admin: Command): void {
  leaf(
    admin,
    'rotate-secret-key',
    "Encrypt every secret afresh under a new master key. If that is the data folder's file, this makes it: stop the server first.",
    'carryover admin rotate-secret-key',
    'CARRYOVER_SECRET_KEY=$NEW CARRYOVER_PREVIOUS_SECRET_KEY=$OLD carryover admin rotate-secret-key',
  ).action(rotate);
}
