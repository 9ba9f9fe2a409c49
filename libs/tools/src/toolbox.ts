import { Injectable } from '@nestjs/common';
import type { z } from 'zod';
import { demand, type Permission } from '#libs/auth';
import { TOOLS, type ToolInput, type ToolName } from '#libs/contract';
import { notFound, parse } from '#libs/platform';
import { placeOf, workspaceAt } from '#libs/workspaces';
import { ConflictTools } from './conflict.tools.js';
import { HandoffTools } from './handoff.tools.js';
import { HistoryTools } from './history.tools.js';
import { MemoryTools } from './memory.tools.js';
import { ProvenanceTools } from './provenance.tools.js';
import type { Answer, Result, ToolCall } from './tool.js';

type Handler<Input> = [permission: Permission, run: (call: ToolCall, input: Input) => Promise<Answer>];

/** Runs agents' tools. Permission and input are checked here, so that no tool can forget to. */
@Injectable()
export class Toolbox {
  private readonly handlers: { [Name in ToolName]: Handler<ToolInput<Name>> };

  constructor(
    memory: MemoryTools,
    conflicts: ConflictTools,
    handoffs: HandoffTools,
    history: HistoryTools,
    provenance: ProvenanceTools,
  ) {
    this.handlers = {
      search_memory: ['memory.read', (call, input) => memory.search(call, input)],
      search_history: ['session.read', (call, input) => history.search(call, input)],
      read_session: ['session.read', (call, input) => history.read(call, input)],
      read_memory: ['memory.read', (call, input) => memory.read(call, input)],
      write_memory: ['memory.write', (call, input) => memory.write(call, input)],
      list_memories: ['memory.read', (call, input) => memory.list(call, input)],
      memory_history: ['memory.read', (call, input) => memory.history(call, input)],
      diff_memory: ['memory.read', (call, input) => provenance.diff(call, input)],
      revert_memories: ['memory.write', (call, input) => provenance.revert(call, input)],
      delete_memory: ['memory.write', (call, input) => memory.delete(call, input)],
      list_conflicts: ['memory.read', (call, input) => conflicts.list(call, input)],
      read_conflict: ['memory.read', (call, input) => conflicts.read(call, input)],
      resolve_conflict: ['memory.write', (call, input) => conflicts.resolve(call, input)],
      list_projects: ['memory.read', (call, input) => memory.listProjects(call, input)],
      create_handoff: ['handoff.use', (call, input) => handoffs.create(call, input)],
      list_handoffs: ['handoff.read', (call, input) => handoffs.list(call, input)],
      read_handoff: ['handoff.read', (call, input) => handoffs.read(call, input)],
      accept_handoff: ['handoff.use', (call, input) => handoffs.accept(call, input)],
    };
  }

  async run(call: ToolCall, name: string, input: Record<string, unknown> = {}): Promise<Result> {
    if (!isTool(name)) throw notFound('Tool');
    const [permission, run] = this.handlers[name] as Handler<unknown>;
    demand(call.actor, permission);
    // Some models fill every argument that they do not mean to give with null.
    const given = Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null));
    const answer = await run(routed(call), parse(TOOLS[name].input as z.ZodType, given));
    return typeof answer === 'string' || Array.isArray(answer) ? { blocks: [answer].flat(), anchors: [] } : answer;
  }
}

/** A client that says where it works is in the workspace that its repository lands in. */
function routed({ actor, context }: ToolCall): ToolCall {
  return { actor: context ? { ...actor, workspaceId: workspaceAt(actor, placeOf(context)) } : actor, context };
}

function isTool(name: string): name is ToolName {
  return Object.hasOwn(TOOLS, name);
}
