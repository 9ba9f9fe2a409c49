// How memories and their history read on a terminal.
import type { Memory, MemoryConflict, MemoryStore, MemoryVersion, SearchHit, WrittenMemory } from '#libs/contract';
import { age, size } from '../format.js';
import { table } from '../output.js';

function tableOr(empty: string, header: string[], rows: string[][]): string {
  return rows.length > 0 ? table(header, rows) : empty;
}

function authorOf({ author, created_by: actor }: MemoryVersion | MemoryConflict): string {
  return actor.type === 'session_actor' ? `${author.email} (agent)` : author.email;
}

export function describeStores(stores: MemoryStore[]): string {
  return table(
    ['ID', 'KIND', 'NAME', 'MEMORIES', 'DESCRIPTION'],
    stores.map(({ id, kind, name, memory_count, description, archived_at }) => [
      id,
      archived_at ? `${kind} (archived)` : kind,
      name,
      String(memory_count),
      description,
    ]),
  );
}

function marksOf({ tier, pinned, expires_at }: Memory): string {
  const expired = expires_at !== null && Date.parse(expires_at) <= Date.now();
  return [tier, pinned && 'pinned', expired && 'expired'].filter(Boolean).join(', ');
}

export function describeMemories(memories: Memory[]): string {
  return tableOr(
    'No memories.',
    ['PATH', 'TIER', 'SIZE', 'CHANGED', 'TITLE'],
    memories.map((memory) => [
      memory.path,
      marksOf(memory),
      size(memory.content_size_bytes),
      age(memory.updated_at),
      memory.title ?? '',
    ]),
  );
}

export function describeWrite({ outcome, memory }: WrittenMemory, store: MemoryStore): string {
  const verb = { created: 'Created', modified: 'Changed', merged: 'Merged', unchanged: 'Nothing to change in' }[
    outcome
  ];
  const place = {
    workspace: 'the shared store',
    project: `the project ${store.name}`,
    custom: `the store ${store.name}`,
  };
  return `${verb} ${memory.path} in ${place[store.kind]} (${memory.memory_version_id}).`;
}

export function describeVersions(versions: MemoryVersion[]): string {
  return tableOr(
    'No changes.',
    ['VERSION', 'CHANGE', 'WHEN', 'BY', 'SIZE', 'PATH'],
    versions.map((version) => [
      version.id,
      version.operation,
      age(version.created_at),
      authorOf(version),
      version.content_size_bytes === null ? '' : size(version.content_size_bytes),
      version.path ?? '(redacted)',
    ]),
  );
}

const REASONS: Record<MemoryConflict['reason'], string> = {
  precondition_failed: 'the memory had changed',
  path_taken: 'the path was taken',
};

export function describeConflicts(conflicts: MemoryConflict[]): string {
  if (conflicts.length === 0) return 'No conflicts.';
  const describe = (conflict: MemoryConflict): string => {
    const { id, path, reason, content, created_at } = conflict;
    const heading = `${path}  ${id}\nBy ${authorOf(conflict)}, ${age(created_at)}. Refused because ${REASONS[reason]}.`;
    return content === null ? heading : `${heading}\n${content.trimEnd().replace(/^/gm, '    ')}`;
  };
  return conflicts.map(describe).join('\n\n');
}

export function describeHits(hits: SearchHit[], storeNames: Map<string, string>): string {
  if (hits.length === 0) return 'Nothing found.';
  const describe = ({ id, path, memory_store_id: store, updated_at, snippet }: SearchHit): string =>
    `${path}  (${storeNames.get(store)}, ${age(updated_at)}, ${id})\n  ${snippet}`;
  return hits.map(describe).join('\n\n');
}
