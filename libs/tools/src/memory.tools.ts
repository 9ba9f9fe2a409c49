import { Injectable } from '@nestjs/common';
import { ListMemories, remotesOf, type MemoryHit, type ToolInput } from '#libs/contract';
import {
  ProjectsService,
  MemoryService,
  readNote,
  StoreService,
  VersionService,
  type ListedMemory,
  type MemoryRef,
  type MemoryVersion,
} from '#libs/memory';
import { AppError, invalid, parse } from '#libs/platform';
import { inertLine, SearchService } from '#libs/recall';
import { Disclosures } from './disclosures.js';
import { nameOfStore, Scopes, type Where } from './scopes.js';
import { morePages, type Answer, type ToolCall } from './tool.js';

type Named = Where & { id?: string; path?: string };

/** Every answer names the project that it is about, so that a call that went astray is seen at once. */
@Injectable()
export class MemoryTools {
  constructor(
    private readonly scopes: Scopes,
    private readonly memories: MemoryService,
    private readonly versions: VersionService,
    private readonly stores: StoreService,
    private readonly projects: ProjectsService,
    private readonly searcher: SearchService,
    private readonly disclosures: Disclosures,
  ) {}

  async search(call: ToolCall, input: ToolInput<'search_memory'>): Promise<Answer> {
    const { store, sharedStore } = await this.scopes.find(call, input);
    const everywhere = input.all_projects || (!store && !call.context);
    const searched = everywhere ? [] : [store, sharedStore].filter((found) => found !== undefined);
    const storeIds = searched.map(({ id }) => id);
    const { data, warnings } = await this.searcher.search(call.actor, {
      type: ['memory'],
      q: input.query,
      memory_store_id: storeIds,
      tag: input.tag === undefined ? undefined : [input.tag],
      tier: input.tier,
      include_expired: input.include_outdated,
      include_superseded: input.include_outdated,
      max_tokens: input.max_tokens,
      limit: input.limit,
    });
    const hits = data.filter((hit) => hit.type === 'memory');
    const notes = warnings.map(({ message }) => message);

    const extent = everywhere ? 'every project' : searched.map(nameOfStore).join(' and ');
    if (hits.length === 0) return [`No match in ${extent}.`, ...notes].join('\n');
    const names = new Map<string, string>();
    for (const id of new Set(hits.map((hit) => hit.memory_store_id))) names.set(id, await this.nameOf(call, id));
    const lines = hits.map(
      (hit) =>
        `- ${inertLine(hit.path)} (${hit.id}) in ${names.get(hit.memory_store_id)}, ` +
        `updated ${hit.updated_at.slice(0, 10)}${hit.expired ? ', expired' : ''}` +
        `${hit.superseded_by ? `, superseded by ${hit.superseded_by}` : ''}${describeSubject(hit)}\n  ${inertLine(hit.snippet, 2100)}`,
    );
    await this.disclosures.record(
      call,
      input,
      'search_memory',
      hits.map((hit) => hit.version_id),
    );
    const anchors = await this.disclosures.anchorsOf(
      call,
      hits.map((hit) => ({ ...hit, memory_id: hit.id })),
    );
    return { blocks: [[`Best matches in ${extent}:`, ...lines, ...notes].join('\n')], anchors };
  }

  /** The text is a block of its own, exactly as stored, since the agent may edit it and write it back. */
  async read(call: ToolCall, input: ToolInput<'read_memory'>): Promise<Answer> {
    const versionId =
      input.version_id ?? (await this.withRef(call, input, (ref) => this.memories.read(call.actor, ref))).versionId;
    const version = await this.versions.read(call.actor, versionId);
    const about = `${inertLine(version.path ?? 'A memory')} (${version.memoryId}) in ${await this.nameOf(call, version.storeId)}`;
    if (typeof version.content !== 'string') return `${about}: ${describeVersion(version)}. It has no text.`;
    await this.disclosures.record(call, input, 'read_memory', [version.id]);
    const shown = {
      ...readNote(version.content).attributes,
      memory_id: version.memoryId,
      memory_store_id: version.storeId,
    };
    return {
      blocks: [
        `${about}: ${describeVersion(version)}.\nsha256: ${version.contentSha256}\nIts text follows.\n`,
        version.content,
      ],
      anchors: await this.disclosures.anchorsOf(call, [shown]),
    };
  }

  async write(call: ToolCall, input: ToolInput<'write_memory'>): Promise<Answer> {
    const { store, author } = await this.scopes.getStore(call, input, 'write');
    const { outcome, memory } = await this.memories
      .write(author, store.id, {
        path: rooted(input.path),
        content: input.content,
        append: input.append,
        expected_content_sha256: input.expected_sha256,
        base_version_id: input.base_version_id,
        refuse_secrets: true,
      })
      .catch(adviseOnConflict);
    const blind = outcome === 'modified' && !input.append && !input.expected_sha256 && !input.base_version_id;
    return [
      `${OUTCOMES[outcome]} ${inertLine(memory.path)} (${memory.id}) in ${nameOfStore(store)}.`,
      `sha256: ${memory.contentSha256}`,
      ...(blind
        ? ['This replaced an earlier text. If you had not read it, see memory_history and keep what still holds.']
        : []),
    ].join('\n');
  }

  async list(call: ToolCall, input: ToolInput<'list_memories'>): Promise<Answer> {
    const { store } = await this.scopes.getStore(call, input);
    const prefix = rooted(input.folder ?? '/').replace(/\/?$/, '/');
    const query = parse(ListMemories, { path_prefix: prefix, limit: input.limit, page: input.page });
    const page = await this.memories.list(call.actor, store.id, query);
    const titled = page.data.flatMap((memory) => (memory.id !== null && memory.title ? [memory.versionId] : []));
    await this.disclosures.record(call, input, 'list_memories', titled);
    const heading = `${page.data.length > 0 ? 'Memories' : 'No memories'} under ${inertLine(prefix)} in ${nameOfStore(store)}.`;
    return [heading, ...page.data.map(describeListed), ...morePages(page)].join('\n');
  }

  async history(call: ToolCall, input: ToolInput<'memory_history'>): Promise<Answer> {
    const page = await this.withRef(call, input, (ref) => this.versions.history(call.actor, ref, input));
    const [latest] = page.data;
    const heading =
      latest && `Versions of ${latest.memoryId} in ${await this.nameOf(call, latest.storeId)}, newest first:`;
    const lines = page.data.map(
      (version) => `- ${describeVersion(version)}, at ${inertLine(version.path ?? 'a redacted path')}`,
    );
    return [heading, ...lines, ...morePages(page)].join('\n');
  }

  async delete(call: ToolCall, input: ToolInput<'delete_memory'>): Promise<Answer> {
    const { author } = await this.scopes.find(call, input);
    const memory = await this.withRef(call, input, (ref) => this.memories.delete(author, ref, input.expected_sha256));
    return `Deleted ${inertLine(memory.path)} (${memory.id}) from ${await this.nameOf(call, memory.storeId)}.`;
  }

  async listProjects(call: ToolCall, input: ToolInput<'list_projects'>): Promise<Answer> {
    const page = await this.projects.list(call.actor, input);
    const lines = page.data.map((project) => {
      const remotes = remotesOf(project).join(', ');
      return `- ${inertLine(project.name)} (${project.id}), ${inertLine(remotes || 'no remote')}`;
    });
    return [
      lines.length > 0 ? 'Projects:' : 'No session has been recorded in any project yet.',
      ...lines,
      ...morePages(page),
    ].join('\n');
  }

  /** Runs `use` on the memory that the call names. If there is none, the error says where it was looked for. */
  private async withRef<Result>(
    call: ToolCall,
    input: Named,
    use: (ref: MemoryRef) => Promise<Result>,
  ): Promise<Result> {
    let ref: MemoryRef | undefined;
    try {
      ref = await this.refOf(call, input);
      return await use(ref);
    } catch (error) {
      if (!isNotFound(error)) throw error;
      const what = ref && 'path' in ref ? `at ${inertLine(ref.path)}` : 'with this id';
      const cause = ref?.storeId
        ? `There is no memory ${what} in ${await this.nameOf(call, ref.storeId)}.`
        : error.message;
      throw new AppError('not_found', { message: cause + (await this.sharedHint(call, input)) });
    }
  }

  private async sharedHint(call: ToolCall, input: Named): Promise<string> {
    if (input.shared || input.id || !input.path) return '';
    const { sharedStore } = await this.scopes.find(call, input);
    try {
      const { path } = await this.memories.read(call.actor, { storeId: sharedStore.id, path: rooted(input.path) });
      return ` The shared store has one at ${inertLine(path)}: set shared to true${input.project ? ', and give no project' : ''}.`;
    } catch (error) {
      if (isNotFound(error)) return '';
      throw error;
    }
  }

  private async refOf(call: ToolCall, input: Named): Promise<MemoryRef> {
    const storeId = async (): Promise<string> => (await this.scopes.getStore(call, input)).store.id;
    if (input.id) return { id: input.id, storeId: input.project || input.shared ? await storeId() : undefined };
    if (input.path) return { path: rooted(input.path), storeId: await storeId() };
    throw invalid([{ message: 'Name the memory by path or by id.' }]);
  }

  private async nameOf({ actor }: ToolCall, storeId: string): Promise<string> {
    return nameOfStore(await this.stores.get(actor, storeId));
  }
}

const isNotFound = (error: unknown): error is AppError => error instanceof AppError && error.code === 'not_found';

const OUTCOMES = {
  created: 'Created',
  modified: 'Updated',
  merged: "Merged your text with someone else's edit, so read it again, in",
  unchanged: 'Nothing to change in',
};

/** Models often leave out the leading slash, and it can mean nothing else. */
function rooted(path: string): string {
  return (path.startsWith('/') ? path : `/${path}`).normalize('NFC');
}

function adviseOnConflict(error: unknown): never {
  if (!(error instanceof AppError) || error.code !== 'memory_precondition_failed') throw error;
  const current = error.details.current_memory_version_id;
  const version = typeof current === 'string' ? ` The current version is ${current}.` : '';
  throw new AppError(error.code, {
    message: `${error.message}${version} Read it again, merge your change in, and write that.`,
  });
}

function describeVersion({ id, operation, member, sessionId, createdAt, redactedAt }: MemoryVersion): string {
  const author = inertLine(member.email) + (sessionId ? `'s agent (${sessionId})` : '');
  return `version ${id}, ${operation} by ${author} on ${createdAt.toISOString()}${redactedAt ? ', since redacted' : ''}`;
}

/** For an agent whose client cannot check it, and which can ask git itself. */
function describeSubject({ files, commit }: MemoryHit): string {
  if (files.length === 0) return '';
  return `, about ${inertLine(files.join(', '))}${commit ? ` as of commit ${commit.slice(0, 12)}` : ''}`;
}

function describeListed(memory: ListedMemory): string {
  if (memory.id === null) return `- ${inertLine(memory.path)}`;
  const title = memory.title ? `: ${inertLine(memory.title)}` : '';
  return `- ${inertLine(memory.path)} (${memory.id}${memory.pinned ? ', pinned' : ''})${title}`;
}
