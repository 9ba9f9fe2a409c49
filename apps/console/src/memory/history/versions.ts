import { useOutletContext } from 'react-router';
import { route, type Memory, type MemoryVersion } from '#libs/contract';
import { useList, type List } from '../../api/hooks.js';

export interface MemoryContext {
  /** None if it is deleted. */
  memory: Memory | undefined;
  latest: MemoryVersion;
  /** Those read so far, newest first. */
  versions: MemoryVersion[];
}

export const useMemoryContext = (): MemoryContext => useOutletContext();

export const useVersions = (memory: string): List<MemoryVersion> => useList(route`/v1/memories/${memory}/versions`);

export function describeChange(version: MemoryVersion, before?: MemoryVersion): string {
  if (version.operation === 'deleted') return 'Deleted';
  if (version.operation === 'created') return before ? 'Restored' : 'Created';
  return version.content_sha256 && version.content_sha256 === before?.content_sha256 ? 'Moved' : 'Edited';
}
