import { basename, dirname, resolve } from 'node:path';
import picomatch from 'picomatch';
import { z } from 'zod';
import { hasCode, messageOf, type Env } from '#libs/client';
import { plural, RUNNER_TOOLS, type RunnerToolName } from '#libs/contract';
import { isFolder, resolveLinks } from '../paths.js';
import type { Reach } from '../reach.js';
import { Bash } from './bash.js';
import { edit } from './edit.js';
import { read } from './read.js';
import { Output, type ToolResult } from './result.js';
import { Search } from './search.js';
import { replaceFile } from './text-file.js';

const isTool = (name: string): name is RunnerToolName => Object.hasOwn(RUNNER_TOOLS, name);

export const mayWrite = (name: string): boolean => isTool(name) && RUNNER_TOOLS[name].effect === 'writes';

function describeFailure(error: unknown): string {
  if (error instanceof z.ZodError) return z.prettifyError(error);
  if (hasCode(error, 'ENOENT')) return `${(error as NodeJS.ErrnoException).path} does not exist.`;
  return messageOf(error);
}

/** One session's tools. */
export class Toolbox {
  private readonly bash: Bash;

  constructor(
    private readonly workdir: string,
    private readonly reach: Reach,
    env: Env,
  ) {
    this.bash = new Bash(workdir, env);
  }

  /** Never throws: a failure is a result, for the model to read. */
  async run(name: string, input: unknown, signal: AbortSignal): Promise<ToolResult> {
    try {
      if (!isTool(name)) throw new Error(`This runner has no tool named ${name}.`);
      const { text, isError } =
        name === 'bash'
          ? await this.bash.run(RUNNER_TOOLS.bash.input.parse(input), signal)
          : { text: await this.runFileTool(name, input, signal), isError: false };
      // Providers refuse an empty text, and half of a character.
      return { text: text.toWellFormed() || '[No output.]', isError };
    } catch (error) {
      return { text: new Output().add(describeFailure(error)).toString(), isError: true };
    }
  }

  /** Ends the shell, and all that it has started. */
  close(): Promise<void> {
    return this.bash.close();
  }

  private async runFileTool(
    name: Exclude<RunnerToolName, 'bash'>,
    input: unknown,
    signal: AbortSignal,
  ): Promise<string> {
    switch (name) {
      case 'read': {
        const { file_path, view_range } = RUNNER_TOOLS.read.input.parse(input);
        return read(this.locate(file_path, 'read'), view_range);
      }
      case 'write': {
        const { file_path, content } = RUNNER_TOOLS.write.input.parse(input);
        const path = this.locate(file_path, 'write');
        await replaceFile(path, content);
        return `Wrote ${plural(Buffer.byteLength(content), 'byte')} to ${path}.`;
      }
      case 'edit': {
        const change = RUNNER_TOOLS.edit.input.parse(input);
        return edit(this.locate(change.file_path, 'write'), change);
      }
      case 'glob': {
        const { pattern, path = '.' } = RUNNER_TOOLS.glob.input.parse(input);
        // The pattern's fixed start is a path like any other, which may be absolute or lead through a link.
        const { base, glob } = picomatch.scan(pattern, { unescape: true, nonegate: true });
        const start = resolve(this.workdir, path, base);
        const folder = this.locate(glob ? start : dirname(start), 'read');
        if (!isFolder(folder)) throw new Error(`There is no folder ${folder}.`);
        return new Search(this.workdir, this.reach, signal).glob(folder, glob || basename(start));
      }
      case 'grep': {
        const { pattern, path = '.' } = RUNNER_TOOLS.grep.input.parse(input);
        return new Search(this.workdir, this.reach, signal).grep(this.locate(path, 'read'), pattern);
      }
    }
  }

  /** The real path, which is the one that is checked and so the only one that a tool may use. */
  private locate(given: string, need: 'read' | 'write'): string {
    const path = resolveLinks(resolve(this.workdir, given));
    const access = this.reach.accessTo(path);
    if (access === 'none') throw new Error(`${given} is outside the folders that this session's file tools may reach.`);
    if (access === 'read' && need === 'write') throw new Error(`${given} is in a memory store that is read-only.`);
    return path;
  }
}
