import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import Anthropic from '@anthropic-ai/sdk';
import { afterAll, beforeAll } from '@jest/globals';
import type { Actor } from '#libs/auth';
import {
  BriefingMemories,
  MemoryModule,
  MemoryService,
  MemoryStores,
  RevertService,
  VersionService,
} from '#libs/memory';
import { Database, Log, PlatformModule } from '#libs/platform';
import type { Member, World } from './world.js';

/** The official SDK, with nothing taken from this machine's environment. */
export function sdkOf(member: Pick<Member, 'url' | 'key'>) {
  return new Anthropic({ baseURL: member.url, apiKey: member.key, authToken: null }).beta.memoryStores;
}

export async function all<Item>(pages: AsyncIterable<Item>) {
  const items: Item[] = [];
  for await (const item of pages) items.push(item);
  return items;
}

/** One member's use of one store. */
export class Store {
  readonly route: string;

  constructor(
    readonly member: Member,
    readonly id: string,
  ) {
    this.route = `/v1/memory_stores/${id}`;
  }

  static async create(member: Member, files: Record<string, string> = {}) {
    const store = new Store(member, (await member.post('/v1/memory_stores', { name: 'notes' })).id);
    for (const [path, content] of Object.entries(files)) await store.write(path, content);
    return store;
  }

  async write(path: string, content: string, options = {}) {
    return (await this.member.post(`${this.route}/write`, { path, content, ...options })).memory;
  }

  tryCreate(path: string, content: string) {
    return this.member.request('POST', `${this.route}/memories`, { path, content });
  }

  /** Guarded by the hash of `memory` as it was read. */
  tryUpdate(memory: { id: string; content_sha256: string }, change: { content?: string; path?: string }) {
    const precondition = { type: 'content_sha256', content_sha256: memory.content_sha256 };
    return this.member.request('POST', `${this.route}/memories/${memory.id}`, { ...change, precondition });
  }

  async files() {
    const memories = await this.member.list(`${this.route}/memories?view=full`);
    return Object.fromEntries(memories.map(({ path, content }) => [path, content]));
  }

  versions() {
    return this.member.list(`${this.route}/memory_versions?view=full`);
  }

  conflicts() {
    return this.member.list(`${this.route}/conflicts?view=full`);
  }
}

export function actorOf({ about }: Member): Actor {
  const { id, email, tenantId, workspaceId, keyId } = about;
  return { tenantId, memberId: id, email, role: 'member', apiKeyId: keyId, workspaceId, workspaceIds: [workspaceId] };
}

/** The services that other modules call, on the world's database. */
export function useMemoryServices(world: World) {
  const services = {} as {
    db: Database;
    stores: MemoryStores;
    memories: MemoryService;
    versions: VersionService;
    reverts: RevertService;
    briefing: BriefingMemories;
    close(): Promise<void>;
  };
  beforeAll(async () => {
    @Module({})
    class Root {}
    const platform = PlatformModule.forRoot({ config: world.config(), clock: world.clock, log: new Log('error') });
    const app = await NestFactory.createApplicationContext(
      { module: Root, imports: [platform, MemoryModule] },
      { logger: false, abortOnError: false },
    );
    Object.assign(services, {
      db: app.get(Database),
      stores: app.get(MemoryStores),
      memories: app.get(MemoryService),
      versions: app.get(VersionService),
      reverts: app.get(RevertService),
      briefing: app.get(BriefingMemories),
      close: () => app.close(),
    });
  });
  afterAll(() => services.close());
  return services;
}
