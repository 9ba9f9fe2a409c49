import { dirname } from 'node:path';
import { type ApiClient, type Destinations, messageOf } from '#libs/client';
import { LIMITS, MemoryPath, type Project } from '#libs/contract';
import { scrubText } from '#libs/redaction';
import { readInput } from '../input.js';
import { ensureStore, type ScopeOptions } from '../memory/scope.js';
import { concernsAll } from './failures.js';
import { NoteWriter, type Written } from './note-writer.js';
import type { Note, Owner } from './notes.js';
import { Progress } from './progress.js';

/** As `--json` prints it. */
export interface MemoryOutcome {
  file: string;
  path: string;
  memory_store_id: string | null;
  status: Written['status'] | 'found' | 'empty' | 'failed';
  reason: string | null;
  /** Whether redaction took anything out. */
  redacted: boolean;
}

export interface MemoryOptions extends ScopeOptions {
  encoding?: string;
  dryRun?: boolean;
}

const LIMIT = `${LIMITS.memoryBytes} bytes`;

export class MemoryImport {
  private readonly stores = new Map<string, string>();
  private readonly writers = new Map<string, NoteWriter>();
  /** The file that has gone to each store and path. */
  private readonly taken = new Map<string, string>();
  private readonly hasScope: boolean;

  constructor(
    private readonly api: ApiClient,
    private readonly destinations: Destinations,
    private readonly receiptsFolder: string,
    private readonly options: MemoryOptions,
  ) {
    this.hasScope = (options.project ?? options.shared ?? options.store) !== undefined;
  }

  async run(notes: Note[], signal: AbortSignal): Promise<MemoryOutcome[]> {
    const distinct = new Map(notes.map((note) => [note.file, note]));
    const progress = new Progress('Note', distinct.size);
    const outcomes: MemoryOutcome[] = [];
    try {
      for (const note of distinct.values()) {
        signal.throwIfAborted();
        progress.show();
        outcomes.push(await this.outcomeOf(note));
        progress.passed();
      }
      return outcomes;
    } finally {
      progress.clear();
      for (const writer of this.writers.values()) writer.saveReceipts();
    }
  }

  private async outcomeOf(note: Note): Promise<MemoryOutcome> {
    const path = this.hasScope && note.section ? `/${note.section}${note.path}` : note.path;
    const outcome: MemoryOutcome = {
      file: note.file,
      path,
      memory_store_id: null,
      status: 'found',
      reason: null,
      redacted: false,
    };
    try {
      return Object.assign(outcome, await this.take(note, outcome));
    } catch (error) {
      if (concernsAll(error)) throw error;
      return { ...outcome, status: 'failed', reason: messageOf(error).replace(`${note.file} `, 'It ') };
    }
  }

  private async take(note: Note, outcome: MemoryOutcome): Promise<Partial<MemoryOutcome>> {
    const { file, path } = outcome;
    const leftOut = await this.whyLeftOut(note);
    if (leftOut) return { status: 'left_out', reason: leftOut };
    const fault = MemoryPath.safeParse(path).error?.issues[0];
    if (fault) throw new Error(`Its path ${fault.message}.`);
    const text = (await readInput(file, { encoding: this.options.encoding, limit: LIMIT })).replace(/\r\n?/g, '\n');
    const content = scrubText(text);
    if (content.trim() === '') return { status: 'empty' };
    if (Buffer.byteLength(content) > LIMITS.memoryBytes) throw new Error(`It is over the limit of ${LIMIT}. Split it.`);
    outcome.redacted = content !== text;
    if (this.options.dryRun) return {};

    const storeId = (outcome.memory_store_id = await this.storeOf(note.owner));
    const rival = this.taken.get(storeId + path);
    if (rival) throw new Error(`${rival} has the same path, ${path}. Name a folder that holds both.`);
    this.taken.set(storeId + path, file);
    const writer = this.writers.get(storeId) ?? new NoteWriter(this.api, storeId, this.receiptsFolder);
    this.writers.set(storeId, writer);
    return writer.write(file, path, content);
  }

  /** The rules judge the repository that the file is in, and the one that it is about. */
  private async whyLeftOut({ file, owner }: Note): Promise<string | undefined> {
    const places = [await this.destinations.of({ cwd: dirname(file) })].filter(({ location }) => location.git?.remote);
    const isAbout = owner.kind === 'place' && (!this.hasScope || owner.whereabouts.cwd !== process.cwd());
    if (isAbout) places.push(await this.destinations.of(owner.whereabouts));
    return places.find(({ leftOut }) => leftOut)?.leftOut;
  }

  private async storeOf(owner: Owner): Promise<string> {
    const key = JSON.stringify(owner);
    const storeId = this.stores.get(key) ?? (await this.findStore(owner));
    this.stores.set(key, storeId);
    return storeId;
  }

  private async findStore(owner: Owner): Promise<string> {
    if (this.hasScope) return ensureStore(this.api, this.options);
    if (owner.kind === 'workspace') return ensureStore(this.api, { shared: true });
    if (owner.kind === 'project') return ensureStore(this.api, { project: owner.name });
    const { location } = await this.destinations.of(owner.whereabouts);
    return (await this.api.post<Project>('/v1/projects', location)).memory_store_id;
  }
}
