import { CLIENT_SECRET } from '#libs/auth';
import { ERASURE_PURPOSE } from '#libs/platform';
import { purposeOf } from '#libs/workspaces';
import type { Batch } from './format.js';

type Cell = (column: string) => string;

/** Each column that is encrypted under the master key, and what a row's value was sealed for. */
const SEALED = new Map<string, { column: string; purpose: (cell: Cell) => string }>([
  [
    'workspace_secrets',
    { column: 'sealed', purpose: (cell) => purposeOf({ workspaceId: cell('workspace_id'), name: cell('name') }) },
  ],
  ['identity_providers', { column: 'sealed_secret', purpose: () => CLIENT_SECRET }],
  ['erasures', { column: 'sealed', purpose: () => ERASURE_PURPOSE }],
]);

export interface SealedValue {
  purpose: string;
  sealed: string;
  replace(sealed: string): void;
}

export function sealedIn({ table, columns, rows }: Batch): SealedValue[] {
  const place = SEALED.get(table);
  if (!place) return [];
  const index = columns.indexOf(place.column);
  return rows.flatMap((row) => {
    const sealed = row[index];
    if (!sealed) return [];
    const purpose = place.purpose((column) => row[columns.indexOf(column)] ?? '');
    return [{ purpose, sealed, replace: (next: string) => void (row[index] = next) }];
  });
}
