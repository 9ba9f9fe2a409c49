import type { MemoryChange, MemoryView } from '#libs/contract';
import { isIgnored } from '../files.js';
import type { Base, Remote } from '../plan.js';
import { hasCode } from './errors.js';
import type { StoreServer } from './server.js';
import type { State } from './state.js';

const WAIT_SECONDS = 25;
/** Of text from the feed that waits to be written. What does not fit is fetched when its turn comes. */
const MOST_CHARACTERS = 128 * 1024 * 1024;

type Saved = Pick<State, 'cursor' | 'awaited' | 'remote'>;

/** The store's heads, as the change feed has told them. */
export class Mirror {
  hasChanged = false;
  isReadOnly = false;
  private cursor: string | undefined;
  private readonly awaited: Set<string>;
  private memories: Map<string, Remote>;
  private readonly texts = new Map<string, string>();
  private characters = 0;

  constructor(
    private readonly server: StoreServer,
    { cursor, awaited, remote }: Saved,
  ) {
    this.cursor = cursor;
    this.awaited = new Set(awaited);
    this.memories = new Map(remote.map((memory) => [memory.id, memory]));
  }

  get remote(): Remote[] {
    return [...this.memories.values()];
  }

  get saved(): Saved {
    return { cursor: this.cursor, awaited: [...this.awaited], remote: this.remote };
  }

  find({ id }: Base): Remote | undefined {
    return this.memories.get(id ?? '');
  }

  /** For a memory that we have just written. A feed that does not tell of it next has lost it. */
  expect(id: string): void {
    this.awaited.add(id);
  }

  /** False if the store's history is not the one that we knew: some of it is forgotten, or a backup was restored. */
  async catchUp(view: MemoryView, signal?: AbortSignal): Promise<boolean> {
    const news = await this.readFeed(this.cursor, view, signal).catch(unlessExpired);
    const { changes, cursor } = news ?? (await this.readFeed(undefined, view, signal));
    const isUnbroken = news !== undefined && [...this.awaited].every((id) => changes.has(id));
    if (!news) this.memories = new Map();
    for (const [id, memory] of changes) {
      if (memory) this.memories.set(id, memory);
      else this.memories.delete(id);
    }
    this.hasChanged ||= cursor !== this.cursor || !isUnbroken;
    this.cursor = cursor;
    this.awaited.clear();
    return isUnbroken;
  }

  /** Resolves when there is something to catch up with, or after a while. */
  async untilChanged(signal?: AbortSignal): Promise<void> {
    await this.server.changes({ cursor: this.cursor, limit: 1, wait: WAIT_SECONDS }, signal).catch(unlessExpired);
  }

  async textOf({ versionId }: Remote, signal?: AbortSignal): Promise<string | null> {
    try {
      return this.texts.get(versionId) ?? (await this.server.read(versionId, signal));
    } catch (error) {
      if (hasCode(error, 'not_found')) return null;
      throw error;
    }
  }

  forgetTexts(): void {
    this.texts.clear();
    this.characters = 0;
  }

  /** All of it or nothing, since only the whole is a picture of one moment. */
  private async readFeed(
    cursor: string | undefined,
    view: MemoryView,
    signal?: AbortSignal,
  ): Promise<{ changes: Map<string, Remote | undefined>; cursor: string }> {
    const changes = new Map<string, Remote | undefined>();
    for (;;) {
      const page = await this.server.changes(
        { cursor, view: this.characters < MOST_CHARACTERS ? view : 'basic' },
        signal,
      );
      for (const change of page.data) changes.set(change.memory_id, this.receive(change));
      cursor = page.cursor;
      this.isReadOnly = page.read_only;
      if (!page.next_page) return { changes, cursor };
    }
  }

  private receive(change: MemoryChange): Remote | undefined {
    const { memory_id: id, memory_version_id: versionId, path, content, content_sha256: sha } = change;
    if (change.operation === 'deleted' || !path || !sha || isIgnored(path)) return undefined;
    if (content !== null) this.texts.set(versionId, content);
    this.characters += content?.length ?? 0;
    return { id, path, versionId, sha };
  }
}

function unlessExpired(error: unknown): undefined {
  if (hasCode(error, 'cursor_expired')) return undefined;
  throw error;
}
