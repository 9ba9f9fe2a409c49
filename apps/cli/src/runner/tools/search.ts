// The glob and grep tools.
import { readdir, stat } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { createContext, Script } from 'node:vm';
import picomatch from 'picomatch';
import { hasCode } from '#libs/client';
import { liesWithin } from '../paths.js';
import type { Reach } from '../reach.js';
import { withNewlines } from './line-ends.js';
import { Lines } from './result.js';
import { readText } from './text-file.js';

const SEARCH_LIMIT_MS = 30_000;
/** Matching blocks the runner, heartbeats and all, so one go at it must be short. */
const MATCH_LIMIT_MS = 1000;
const LINE_CHARACTERS = 500;
/** Searched only when the search starts in them. */
const SKIPPED = new Set(['.git', 'node_modules']);

const CALL = new Script('work()');
const context = createContext({});

/** Nothing but a script's timeout can stop a regular expression that backtracks without end. */
function briefly<Value>(work: () => Value): Value {
  try {
    return CALL.runInContext(Object.assign(context, { work }), { timeout: MATCH_LIMIT_MS }) as Value;
  } catch (error) {
    if (!hasCode(error, 'ERR_SCRIPT_EXECUTION_TIMEOUT')) throw error;
    throw new Error('The pattern takes too long to match. Use a simpler one.');
  }
}

/** One search, which ends early when its result is full or its time is up. */
export class Search {
  private readonly found = new Lines();
  private readonly deadline = performance.now() + SEARCH_LIMIT_MS;
  private isCutShort = false;

  constructor(
    private readonly workdir: string,
    private readonly reach: Reach,
    private readonly signal: AbortSignal,
  ) {}

  async glob(folder: string, pattern: string): Promise<string> {
    const matches = briefly(() => picomatch(pattern, { dot: true, nonegate: true }));
    const depth = pattern.includes('**') ? Infinity : pattern.split('/').length;
    for await (const files of this.filesBelow(folder, depth)) {
      const matching = briefly(() => files.filter((file) => matches(relative(folder, file))));
      for (const file of matching) this.found.add(this.nameOf(file));
    }
    return this.outcome('No files match.');
  }

  async grep(path: string, pattern: string): Promise<string> {
    const expression = new RegExp(pattern);
    if (!(await stat(path)).isDirectory()) this.grepText(path, (await readText(path)).text, expression);
    else
      for await (const files of this.filesBelow(path, Infinity))
        for (const file of files) {
          if (this.mustEnd()) break;
          // Among many, a file that is binary, huge or unreadable is passed over.
          const read = await readText(file).catch(() => undefined);
          if (read) this.grepText(file, read.text, expression);
        }
    return this.outcome('No lines match.');
  }

  private grepText(file: string, text: string, expression: RegExp): void {
    const lines = withNewlines(text)
      .replace(/^\ufeff/, '')
      .split('\n');
    if (lines.at(-1) === '') lines.pop();
    const name = this.nameOf(file);
    briefly(() => {
      for (const [index, line] of lines.entries()) {
        if (this.found.isFull) return;
        if (!expression.test(line)) continue;
        const shown = line.length > LINE_CHARACTERS ? `${line.slice(0, LINE_CHARACTERS)}…` : line;
        this.found.add(`${name}:${index + 1}:${shown}`);
      }
    });
  }

  /** The ordinary files of each folder in turn. Links are not followed, so every path is a real one. */
  private async *filesBelow(folder: string, depth: number): AsyncGenerator<string[]> {
    if (depth === 0 || this.mustEnd() || this.reach.accessTo(folder) === 'none') return;
    const entries = (await readdir(folder, { withFileTypes: true }).catch(() => []))
      .filter(({ name }) => !SKIPPED.has(name))
      .sort((one, other) => (one.name < other.name ? -1 : 1));
    yield entries.filter((entry) => entry.isFile()).map(({ name }) => join(folder, name));
    for (const entry of entries) if (entry.isDirectory()) yield* this.filesBelow(join(folder, entry.name), depth - 1);
  }

  private mustEnd(): boolean {
    this.signal.throwIfAborted();
    return (this.isCutShort ||= this.found.isFull || performance.now() > this.deadline);
  }

  private nameOf(file: string): string {
    return liesWithin(file, this.workdir) ? relative(this.workdir, file) : file;
  }

  private outcome(ifNone: string): string {
    const isPartial = this.isCutShort || this.found.isFull;
    const note = isPartial ? ['[The search was cut short. Narrow its path or pattern.]'] : [];
    return [...this.found.kept, ...note].join('\n') || ifNone;
  }
}
