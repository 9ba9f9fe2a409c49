import type { BatchWrite } from '#libs/contract';
import { subjectOf, type WorkingCopy } from './working-copy.js';

/** A file whose content the server does not have. */
export interface Leftover {
  path: string;
  /** Where it lies. */
  place: string;
  /** The guarded write that would save it. None for a file that the store cannot take. */
  write?: BatchWrite;
}

export async function leftoversOf(copy: WorkingCopy): Promise<Leftover[]> {
  // As in a flush: against an empty store, the plan has a put for each file that has changed.
  const look = await copy.look([]);
  const puts = copy.isReadOnly ? [] : look.steps.filter((step) => step.type === 'put');
  const parcels = [...copy.batchesOf(puts, new Map())].flat();
  const writes = new Map(parcels.map(({ step, write }) => [subjectOf(step).path, write]));
  const paths = new Set([...copy.unsent(look).map(({ path }) => path), ...look.problems.keys()]);
  return [...paths].map((path) => ({
    path,
    place: look.places.get(path) ?? copy.disk.root + path,
    write: writes.get(path),
  }));
}
