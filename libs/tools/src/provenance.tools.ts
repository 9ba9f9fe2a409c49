import { Injectable } from '@nestjs/common';
import { REVERT_OBSTACLES, type MemoryRevert, type RevertedMemory, type ToolInput } from '#libs/contract';
import { RestoreService, RevertService } from '#libs/memory';
import { inertLine } from '#libs/recall';
import { Disclosures } from './disclosures.js';
import { Scopes } from './scopes.js';
import type { Answer, ToolCall } from './tool.js';

const MEMORIES_SHOWN = 100;

function describeReverted({ action, reason, path, new_path: newPath, memory_id: id }: RevertedMemory): string {
  const more = reason ? `: ${REVERT_OBSTACLES[reason]}` : newPath ? `, to ${inertLine(newPath)}` : '';
  return `- ${action} ${inertLine(path ?? 'a redacted path')} (${id})${more}`;
}

function describeRevert(revert: MemoryRevert): string {
  const affected = revert.memories.filter(({ action }) => action !== 'none');
  const lines = affected.slice(0, MEMORIES_SHOWN).map(describeReverted);
  if (affected.length > lines.length) lines.push(`And ${affected.length - lines.length} more.`);
  if (affected.every(({ action }) => action === 'skip'))
    return [`Nothing that ${revert.session_id} wrote is left that can be reverted.`, ...lines].join('\n');
  if (revert.has_more) lines.push('It wrote more than one revert takes, so another is needed after this one.');
  if (revert.applied) return [`Reverted what ${revert.session_id} wrote:`, ...lines].join('\n');
  const next = `To do that, call again with confirm "${revert.plan_sha256}".`;
  return [`Nothing has changed yet. Reverting ${revert.session_id} would:`, ...lines, next].join('\n');
}

/** What a write changed, and how to take a session's writes back. */
@Injectable()
export class ProvenanceTools {
  constructor(
    private readonly scopes: Scopes,
    private readonly restores: RestoreService,
    private readonly reverts: RevertService,
    private readonly disclosures: Disclosures,
  ) {}

  async diff(call: ToolCall, input: ToolInput<'diff_memory'>): Promise<Answer> {
    const { from, to, patch } = await this.restores.diff(call.actor, input.version_id, input.from_version_id);
    const shown = [from, to].flatMap((version) => (version && version.operation !== 'deleted' ? [version.id] : []));
    if (patch) await this.disclosures.record(call, input, 'diff_memory', shown);
    const heading = `From ${from?.id ?? 'nothing'} to ${to.id}, which ${inertLine(to.author.email)} wrote`;
    return patch ? [`${heading}. The diff follows.\n`, patch] : `${heading}, nothing differs.`;
  }

  async revert(call: ToolCall, input: ToolInput<'revert_memories'>): Promise<Answer> {
    if (!input.confirm) return describeRevert(await this.reverts.preview(call.actor, input.id, 'basic'));
    const { author } = await this.scopes.find(call, input);
    return describeRevert(await this.reverts.apply(author, input.id, { expected_plan_sha256: input.confirm }, 'basic'));
  }
}
