import { setImmediate } from 'node:timers/promises';
import { LIMITS, type MemoryRevert, type MemoryView, type RevertedMemory } from '#libs/contract';
import { sha256 } from '#libs/platform';
import { patchBetween } from './line-diff.js';
import type { Plan, Planned } from './revert-planner.js';

/** Of the changes alone: a memory that is skipped either way may change after the preview. */
export function digestOf({ memories }: Plan): string {
  const changes = memories.flatMap(({ head, change }) =>
    change ? [[head.id, change.target?.path, change.target && sha256(change.target.content)]] : [],
  );
  return sha256(JSON.stringify(changes));
}

function actionOf({ current, change, obstacle }: Planned): RevertedMemory['action'] {
  if (!change) return obstacle ? 'skip' : 'none';
  if (!change.target) return 'delete';
  return current ? 'modify' : 'recreate';
}

async function patchesOf({ memories }: Plan): Promise<Map<string, string>> {
  const patches = new Map<string, string>();
  for (const { memoryId, current = null, change } of memories) {
    if (!change || patches.size === LIMITS.revertPatches) continue;
    patches.set(memoryId, patchBetween(current, change.target).patch);
    // One diff is bounded, but many in a row would keep other requests waiting.
    await setImmediate();
  }
  return patches;
}

export async function toRevertResource(
  sessionId: string,
  plan: Plan,
  view: MemoryView,
  applied: boolean,
): Promise<MemoryRevert> {
  const patches = view === 'full' ? await patchesOf(plan) : undefined;
  const memories = plan.memories.map((planned): RevertedMemory => {
    const { head, change } = planned;
    return {
      memory_store_id: planned.storeId,
      memory_id: planned.memoryId,
      action: actionOf(planned),
      reason: planned.obstacle ?? null,
      path: head.path,
      new_path: change?.target && change.target.path !== head.path ? change.target.path : null,
      previous_version_id: head.id,
      memory_version_id: applied && change ? change.versionId : null,
      patch: patches?.get(planned.memoryId) ?? null,
    };
  });
  return {
    type: 'memory_revert',
    session_id: sessionId,
    applied,
    plan_sha256: digestOf(plan),
    memories,
    has_more: plan.hasMore,
  };
}
