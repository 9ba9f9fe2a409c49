// How memories and their history read on a terminal.
import {
  shortId,
  type ConflictComparison,
  type ResolvedConflict,
  type Memory,
  type MemoryConflict,
  type MemoryStore,
  type MemoryVersion,
  type WrittenMemory,
} from '#libs/contract';
import { age, size } from '../format.js';
import { table } from '../output.js';

function tableOr(empty: string, header: string[], rows: string[][]): string {
  return rows.length > 0 ? table(header, rows) : empty;
}

function authorOf({ author, created_by: actor }: MemoryVersion | MemoryConflict): string {
  return actor.type === 'session_actor' ? `${author.email} (${actor.session_id})` : author.email;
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

export function describeStore({ kind, name }: MemoryStore): string {
  return { workspace: 'the shared store', project: `the project ${name}`, custom: `the store ${name}` }[kind];
}

export function describeWrite({ outcome, memory }: WrittenMemory, store: MemoryStore): string {
  const verb = { created: 'Created', modified: 'Changed', merged: 'Merged', unchanged: 'Nothing to change in' }[
    outcome
  ];
  const done = `${verb} ${memory.path} in ${describeStore(store)} (${memory.memory_version_id}).`;
  return outcome === 'merged' ? `${done} It holds later changes too, so read it again before you edit on.` : done;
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

function headingOf(conflict: MemoryConflict): string {
  const { id, path, reason, created_at } = conflict;
  const isGone = reason === 'precondition_failed' && !conflict.memory_id;
  const why = isGone ? 'the memory had been deleted or moved' : REASONS[reason];
  return `${path}  ${id}\nBy ${authorOf(conflict)}, ${age(created_at)}. Refused because ${why}.`;
}

const indented = (text: string): string =>
  text
    .replace(/^\ufeff/, '')
    .trimEnd()
    .replaceAll('\r\n', '\n')
    .replace(/^/gm, '    ');

export function describeConflicts(conflicts: MemoryConflict[]): string {
  if (conflicts.length === 0) return 'No conflicts.';
  const describe = (conflict: MemoryConflict): string =>
    conflict.content === null ? headingOf(conflict) : `${headingOf(conflict)}\n${indented(conflict.content)}`;
  return conflicts.map(describe).join('\n\n');
}

function verdictOf({ current, merges_cleanly: isClean }: ConflictComparison): string {
  if (!current) return "There is no memory at that path now, so the conflict's text stands alone.";
  const changed = `${current.path} was last changed ${age(current.updated_at)}.`;
  return `${changed} The two texts ${isClean ? 'merge cleanly' : 'overlap where they are marked'}.`;
}

export function describeComparison(comparison: ConflictComparison, savedTo?: string): string {
  const { id, current, proposal, merges_cleanly: isClean } = comparison;
  const guard = current ? ` --if-match ${current.content_sha256}` : '';
  const merge = savedTo ? '--merge --file FILE' : isClean ? '--merge' : '--edit';
  return [
    `${headingOf(comparison)}\n${verdictOf(comparison)}`,
    savedTo ? `Saved ${savedTo}.` : indented(proposal),
    `To end it (or with --keep-current or --use-conflict in place of ${merge}):\n` +
      `  carryover memory resolve ${shortId(id)} ${merge}${guard}`,
  ].join('\n\n');
}

export function describeResolution({ id, memory }: ResolvedConflict, { current }: ConflictComparison): string {
  const resolved = `Resolved conflict ${shortId(id)}.`;
  if (!memory) return `${resolved} Its text is thrown away.`;
  const outcome = memory.memory_version_id === current?.memory_version_id ? 'stays as it was' : 'is saved';
  return `${resolved} ${memory.path} ${outcome} (${memory.memory_version_id}).`;
}
