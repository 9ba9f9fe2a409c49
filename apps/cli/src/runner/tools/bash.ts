import type { z } from 'zod';
import type { Env } from '#libs/client';
import type { RUNNER_TOOLS } from '#libs/contract';
import type { ToolResult } from './result.js';
import { Shell } from './shell.js';

const DEFAULT_LIMIT_MS = 120_000;
const LONGEST_LIMIT_MS = 300_000;
const FRESH_NEXT = 'The next command gets a fresh shell, in the working directory.';

type Input = z.infer<typeof RUNNER_TOOLS.bash.input>;

function withNote(output: string, note: string): string {
  return `${output}${/(^|\n)$/.test(output) ? '' : '\n'}[${note}]`;
}

/** The bash tool. Its shell starts with the first command, and lasts until a restart, a timeout or the work's end. */
export class Bash {
  private shell?: Shell;

  constructor(
    private readonly workdir: string,
    private readonly env: Env,
  ) {}

  async run({ command, restart, timeout_ms: asked = 0 }: Input, signal: AbortSignal): Promise<ToolResult> {
    if (restart || this.shell?.hasEnded) await this.close();
    if (restart && !command) return { text: FRESH_NEXT, isError: false };
    if (!command) throw new Error('Give a command, or set restart.');
    if (command.includes('\0')) throw new Error('A command cannot contain a NUL character.');

    const shell = (this.shell ??= await Shell.start(this.workdir, this.env));
    signal.throwIfAborted();
    const limitMs = asked > 0 ? Math.min(asked, LONGEST_LIMIT_MS) : DEFAULT_LIMIT_MS;
    let isLate = false;
    const kill = (): void => void shell.close();
    const timer = setTimeout(() => {
      isLate = true;
      kill();
    }, limitMs);
    signal.addEventListener('abort', kill);
    const status = await shell.run(command);
    signal.removeEventListener('abort', kill);
    clearTimeout(timer);

    const output = shell.takeOutput();
    if (isLate)
      return {
        text: withNote(output, `Killed after ${limitMs / 1000} s, with its background jobs. ${FRESH_NEXT}`),
        isError: true,
      };
    const text = shell.hasEnded ? withNote(output, `The shell has exited. ${FRESH_NEXT}`) : output;
    // In the words from which a baton reads the code.
    return status === 0 ? { text, isError: false } : { text: `Exit code ${status}\n${text}`, isError: true };
  }

  async close(): Promise<void> {
    await this.shell?.close();
    this.shell = undefined;
  }
}
