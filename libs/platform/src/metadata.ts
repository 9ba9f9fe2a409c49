import { LIMITS, type Metadata, type MetadataPatch } from '#libs/contract';
import { AppError } from './errors.js';

/** The limit on pairs applies to the result, so a full set can still have a key replaced. */
export function patchMetadata(current: Metadata, patch: MetadataPatch | null | undefined): Metadata {
  const pairs = Object.entries({ ...current, ...patch }).filter((pair): pair is [string, string] => pair[1] !== null);
  if (pairs.length > LIMITS.metadataPairs) {
    throw new AppError('limit_exceeded', {
      message: `metadata: has more than the limit of ${LIMITS.metadataPairs} pairs`,
    });
  }
  return Object.fromEntries(pairs);
}
