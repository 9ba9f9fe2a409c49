import { Injectable } from '@nestjs/common';
import { can, demand, type Actor } from '#libs/auth';
import type { CreateSession, NewResource, SessionAgent, SessionResource, Thinking } from '#libs/contract';
import { demandInUse, MemoryStores } from '#libs/memory';
import { Clock, invalid, notFound, type Tx } from '#libs/platform';
import { demandUsable, Environments } from '#libs/runners';
import type { Hosting } from '#libs/sessions';
import type { Admitted } from '#libs/workspaces';

export type Wishes = Pick<
  CreateSession,
  'environment_id' | 'runner_id' | 'cwd' | 'thinking' | 'approval_mode' | 'resources'
>;

/** Works out how a session is set up, from what was asked for, its agent and its revision, in that order. */
@Injectable()
export class Hostings {
  constructor(
    private readonly environments: Environments,
    private readonly stores: MemoryStores,
    private readonly clock: Clock,
  ) {}

  async first(tx: Tx, actor: Actor, admitted: Admitted, agent: SessionAgent, wishes: Wishes): Promise<Hosting> {
    const { descriptor } = admitted.revision;
    const named = wishes.resources ?? [];
    await this.demandAttachable(tx, actor, named);
    const usual = (descriptor.stores ?? []).filter(
      (store) => !named.some(({ memory_store_id }) => memory_store_id === store.memory_store_id),
    );
    return {
      ...(await this.runtimeOf(tx, actor, admitted, wishes)),
      agent,
      workdir: wishes.cwd ?? null,
      resources: await this.mount(tx, actor, [...named, ...usual]),
      thinking: wishes.thinking ?? thinkingOf(agent) ?? descriptor.thinking ?? 'off',
      approvalMode: wishes.approval_mode ?? descriptor.approval_mode ?? 'allow-all',
      context: {},
    };
  }

  async resumed(tx: Tx, actor: Actor, admitted: Admitted, earlier: Hosting, wishes: Wishes): Promise<Hosting> {
    const environmentId = wishes.environment_id ?? earlier.environmentId;
    const runtime = await this.runtimeOf(tx, actor, admitted, { ...wishes, environment_id: environmentId });
    return {
      ...earlier,
      ...runtime,
      workdir: wishes.cwd ?? earlier.workdir,
      resources: await this.mount(tx, actor, earlier.resources),
      warnings: runtime.warnings.length > 0 ? runtime.warnings : earlier.warnings,
    };
  }

  private async runtimeOf(tx: Tx, actor: Actor, { model, warnings }: Admitted, wishes: Wishes) {
    const environment = await this.environments.get(tx, actor, wishes.environment_id ?? 'default');
    demandUsable(environment, actor);
    return {
      environmentId: environment.id,
      runnerId: wishes.runner_id ?? null,
      model: { provider: model.provider, id: model.id },
      warnings,
      scopes: [...actor.permissions],
      startedAt: this.clock.now().toISOString(),
    };
  }

  private async demandAttachable(tx: Tx, actor: Actor, named: NewResource[]): Promise<void> {
    for (const [index, { memory_store_id: id, access, mount_path: path }] of named.entries()) {
      const store = await this.stores.get(tx, actor, id);
      if (store.workspaceId !== actor.workspaceId) throw notFound('Memory store');
      demandInUse(store);
      if (access !== 'read_only') demand(actor, 'memory.write');
      if (named.slice(0, index).some((other) => other.memory_store_id === id || (path && other.mount_path === path)))
        throw invalid([{ path: ['resources', index], message: 'has the store or the mount_path of an earlier one' }]);
    }
  }

  /** A store that has been deleted is left out, and one that the caller cannot write is read-only. */
  async mount(tx: Tx, actor: Actor, wanted: Omit<NewResource, 'type'>[]): Promise<SessionResource[]> {
    const resources: SessionResource[] = [];
    for (const { memory_store_id, access, instructions, mount_path } of wanted) {
      const store = await this.stores.find(tx, actor, memory_store_id);
      if (!store) continue;
      const name = folderNameOf(store.name);
      const isTaken = resources.some((other) => other.name.toLowerCase() === name.toLowerCase());
      resources.push({
        type: 'memory_store',
        memory_store_id,
        access: store.archivedAt || !can(actor, 'memory.write') ? 'read_only' : (access ?? 'read_write'),
        instructions: instructions ?? null,
        name: isTaken ? `${name}-${store.id.slice(-6)}` : name,
        description: store.description,
        mount_path: mount_path ?? null,
      });
    }
    return resources;
  }
}

/** Runners use it as it is, as the name of a folder. */
function folderNameOf(name: string): string {
  const start = Array.from(name).slice(0, 56).join('');
  return start.replace(/[\\/:*?"<>|]/g, '-').replace(/^[. ]+|[. ]+$/g, '') || 'store';
}

function thinkingOf({ model: { effort } }: SessionAgent): Thinking | undefined {
  return effort?.type === 'xhigh' || effort?.type === 'max' ? 'high' : effort?.type;
}
