import type { ArchiveSummary, Imported, Restored } from '../server/archives.js';
import { plural } from '#libs/contract';
import { facts } from '../output.js';
import type { KeyPlace } from '../server/archives.js';

const contentsOf = ({ kind, tenants, rows }: ArchiveSummary): string =>
  `${kind === 'tenant' ? `the tenant ${tenants.join()}` : plural(tenants.length, 'tenant')} (${plural(rows, 'row')})`;

export const describeWritten = (written: ArchiveSummary): string =>
  `Wrote ${contentsOf(written)} to ${written.file}, and verified it.`;

export function keyWarning({ key_file }: KeyPlace): string {
  return (
    `The master key is not in this file. Keep a copy of ${key_file ?? 'CARRYOVER_SECRET_KEY'} apart from it: ` +
    'without that key, stored secrets cannot be read and erased strings are no longer kept out. ' +
    'All else in the file is unencrypted.'
  );
}

export function describeVerified(archive: ArchiveSummary): string {
  return `${archive.file} is whole, and this version can load it.\n${facts({
    Holds: contentsOf(archive),
    Taken: `${archive.created_at}, by Carryover ${archive.carryover}`,
    'Master key id': archive.secret_key_id,
    'Migrations to apply': archive.migrations_behind.join(', '),
  })}`;
}

export const describeRestored = (restored: Restored): string =>
  `Restored ${contentsOf(restored)}, as of ${restored.created_at}.`;

export function restoreWarning({
  secret_key_differs,
  unreadable_secrets,
  key_file,
}: Restored & KeyPlace): string | null {
  if (unreadable_secrets === 0)
    return secret_key_differs
      ? "The master key here differs from the backup's, but no stored secret is unreadable."
      : null;
  const remedy = key_file
    ? `put the old key in ${key_file}, in place of what is there`
    : 'set CARRYOVER_SECRET_KEY to the old key';
  return (
    `The master key here differs from the backup's, so ${plural(unreadable_secrets, 'stored secret')} cannot be read. ` +
    `Before you start the server, ${remedy}. It is the old installation's CARRYOVER_SECRET_KEY, ` +
    'or the file secret-key in its data folder. There is no need to restore again.'
  );
}

export function describeImported({ slug, rows, copy, dropped_settings, unreadable_secrets }: Imported): string {
  const dropped = Object.entries(dropped_settings).map(([name, value]) => `  ${name}: ${value}`);
  const unreadable = unreadable_secrets.map((what) => `  ${what}`);
  return [
    `Imported the tenant ${slug} (${plural(rows, 'row')}).`,
    copy
      ? `It is a copy, so its keys are revoked and its links paused. Make a key with \`carryover admin key create --tenant ${slug}\`.`
      : "Its members' keys work here.",
    ...(dropped.length > 0
      ? ['These were left out. Set them with `admin tenant limits`, `secret-roots` and `link-roots`:']
      : []),
    ...dropped,
    ...(unreadable.length > 0 ? ['These are under another master key, and must be set again:'] : []),
    ...unreadable,
  ].join('\n');
}
