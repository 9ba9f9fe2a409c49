// How diffs, restores and reverts read on a terminal.
import {
  REVERT_OBSTACLES,
  type MemoryDiff,
  type MemoryRevert,
  type RestoredMemory,
  type RevertedMemory,
  type SnapshotGaps,
} from '#libs/contract';
import { table } from '../output.js';

const withoutLastLineEnd = (patch: string): string => patch.replace(/\n$/, '');

export function describeGaps({ pruned, redacted_memory_ids: redacted }: SnapshotGaps): string {
  return [
    ...(pruned ? ['Retention has deleted versions that may have been current then.'] : []),
    ...(redacted.length > 0 ? [`The path and text that these had then are redacted: ${redacted.join(', ')}.`] : []),
  ].join(' ');
}

export function describeDiff({ patch }: MemoryDiff): string {
  return withoutLastLineEnd(patch) || 'They are the same.';
}

export function describeRestore({ outcome, memory }: RestoredMemory): string {
  if (outcome === 'unchanged') return 'Nothing to change: the memory is as it was in that version.';
  return memory ? `Restored ${memory.path} (${memory.memory_version_id}).` : 'Deleted the memory, as that version did.';
}

function rowOf({ action, reason, path, new_path: newPath, ...memory }: RevertedMemory): string[] {
  const place = `${path ?? '(redacted)'}${newPath ? ` -> ${newPath}` : ''}`;
  return [action, place, memory.previous_version_id, reason ? REVERT_OBSTACLES[reason] : ''];
}

function nextStepOf({ applied, session_id: session, plan_sha256: plan }: MemoryRevert): string {
  return applied
    ? 'Reverted. To undo that for a memory, give its version above to `carryover memory restore`.'
    : `Nothing has changed yet. To do exactly this:\n  carryover memory revert ${session} --apply --if-plan ${plan}`;
}

export function describeRevert(revert: MemoryRevert): string {
  const affected = revert.memories.filter(({ action }) => action !== 'none');
  if (affected.length === 0) return 'Nothing that this session wrote is left to revert.';
  const spansStores = new Set(affected.map((memory) => memory.memory_store_id)).size > 1;
  const rows = affected.map((memory) => [...(spansStores ? [memory.memory_store_id] : []), ...rowOf(memory)]);
  return [
    ...affected.flatMap(({ patch }) => (patch ? [withoutLastLineEnd(patch)] : [])),
    table([...(spansStores ? ['STORE'] : []), 'ACTION', 'PATH', 'FROM VERSION', 'WHY'], rows),
    affected.every(({ action }) => action === 'skip') ? 'None of these can be reverted.' : nextStepOf(revert),
    ...(revert.has_more ? ['The session wrote more than one revert takes, so run another after this one.'] : []),
  ].join('\n\n');
}
