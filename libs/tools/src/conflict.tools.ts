import { Injectable } from '@nestjs/common';
import type { ToolInput } from '#libs/contract';
import { Conflicts, ConflictService, refuseSecrets } from '#libs/memory';
import { invalid } from '#libs/platform';
import { inertLine } from '#libs/recall';
import { Disclosures } from './disclosures.js';
import { nameOfStore, Scopes } from './scopes.js';
import { morePages, type Answer, type ToolCall } from './tool.js';

@Injectable()
export class ConflictTools {
  constructor(
    private readonly scopes: Scopes,
    private readonly conflicts: Conflicts,
    private readonly service: ConflictService,
    private readonly disclosures: Disclosures,
  ) {}

  async list(call: ToolCall, input: ToolInput<'list_conflicts'>): Promise<Answer> {
    const { store } = await this.scopes.getStore(call, input);
    const page = await this.conflicts.list(call.actor, store.id, {
      limit: input.limit,
      page: input.page,
      view: 'basic',
    });
    const lines = page.data.map(
      ({ id, path, member, createdAt }) =>
        `- ${id}: ${inertLine(path)}, by ${inertLine(member.email)} on ${createdAt.toISOString()}`,
    );
    return [
      `${lines.length > 0 ? 'Conflicts' : 'No conflicts'} in ${nameOfStore(store)}.`,
      ...lines,
      ...morePages(page),
    ].join('\n');
  }

  async read(call: ToolCall, input: ToolInput<'read_conflict'>): Promise<Answer> {
    const {
      path,
      author,
      current,
      proposal,
      merges_cleanly: isClean,
    } = await this.service.compare(call.actor, input.id);
    if (current) await this.disclosures.record(call, input, 'read_conflict', [current.memory_version_id]);
    const standing = !current
      ? 'No memory is there now. The refused text follows.'
      : `sha256 of the current text: ${current.content_sha256}\n` +
        (isClean ? 'The two merge cleanly, as follows.' : 'Both texts follow, with markers where they overlap.');
    return [`A write to ${inertLine(path)} by ${inertLine(author.email)} was refused.\n${standing}\n`, proposal];
  }

  async resolve(call: ToolCall, input: ToolInput<'resolve_conflict'>): Promise<Answer> {
    const { id, resolution, content, expected_sha256: expected } = input;
    if (content !== undefined && resolution !== 'merge') throw invalid([{ message: 'content is only for merge.' }]);
    refuseSecrets('', content ?? '');
    const { author } = await this.scopes.find(call, input);
    const memory = await this.service.resolve(author, id, { resolution, content, expected_content_sha256: expected });
    return `Resolved ${id}.${memory ? ` ${inertLine(memory.path)} now has sha256 ${memory.contentSha256}.` : ''}`;
  }
}
