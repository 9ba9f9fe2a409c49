import { spawn, type ChildProcessByStdio } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { messageOf, type Env } from '#libs/client';
import { quote } from '#libs/harnesses';
import { Output } from './result.js';
import { newMark, watchOver } from './watchdog.js';

/** The shell's own copy of its output, which no command's redirection can take away. */
const OUT = 87;
/**
 * Node gives a child sockets, on which `> /dev/stderr` fails. Through `cat`, commands get a real pipe. They run in a
 * second bash, which does not know of that `cat`, and so will not `wait` for it. The first tells of its exit through the
 * same pipe, and so after all that it printed, and then waits to be killed.
 */
const START = `exec ${OUT}> >(exec cat); bash --norc; printf '%s!%03d' "$1" "$?" >&${OUT}; while read -r _; do :; done`;
/** What follows the sentinel: `.` at the end of a command or `!` at that of the shell, and the status. */
const STATUS = { pattern: String.raw`([.!])(\d{3})`, length: 4 };

/** One bash process, which runs one command at a time. */
export class Shell {
  hasEnded = false;
  private exitStatus?: number;
  private output = new Output();
  /** The end of what has come, if it may be the start of the sentinel. */
  private undecided = '';
  private finish = (_status: number): void => undefined;

  private constructor(
    private readonly bash: ChildProcessByStdio<Writable, Readable, null>,
    private readonly sentinel: string,
    private readonly killAll: () => Promise<void>,
  ) {
    bash.stdin.on('error', () => undefined);
    bash.stdout.setEncoding('utf8').on('data', (text: string) => this.receive(text));
    bash.on('exit', (code) => this.end(code ?? 1));
  }

  static async start(cwd: string, env: Env): Promise<Shell> {
    const mark = newMark();
    const sentinel = `\u001f${randomBytes(12).toString('hex')}`;
    const bash = spawn('bash', ['--norc', '-c', START, 'bash', sentinel], {
      cwd,
      env: { ...env, PWD: cwd, [mark]: '1' },
      // A session of its own: it has no terminal to prompt on, and Ctrl-C there is not for it.
      detached: true,
      stdio: ['pipe', 'pipe', 'ignore'],
    });
    if (bash.pid !== undefined) return new Shell(bash, sentinel, watchOver(bash.pid, mark));
    const [cause] = (await once(bash, 'error')) as unknown[];
    throw new Error(`bash could not be started in ${cwd}: ${messageOf(cause)}`);
  }

  /** The command's exit status, or the shell's if that ends first. */
  run(command: string): Promise<number> {
    return new Promise((resolve) => {
      this.finish = resolve;
      // Under `eval`, a syntax error is the command's failure, and an open quote cannot swallow what follows.
      const run = `builtin eval -- ${quote(command)} </dev/null >&${OUT} 2>&1 ${OUT}>&-`;
      this.bash.stdin.write(`${run}\nbuiltin printf '%s.%03d' ${quote(this.sentinel)} "$?" >&${OUT}\n`);
    });
  }

  /** All that was printed since the last time, by background jobs too. */
  takeOutput(): string {
    const text = this.output.toString();
    this.output = new Output();
    return text;
  }

  async close(): Promise<void> {
    this.hasEnded = true;
    await this.killAll();
    // In case a command has killed the watchdog.
    this.bash.kill('SIGKILL');
    this.bash.stdout.destroy();
  }

  private end(status: number): void {
    // Closing makes the process exit, which comes here again.
    this.exitStatus ??= status;
    void this.close().then(() => this.finish(this.exitStatus ?? status));
  }

  private receive(piece: string): void {
    const text = this.undecided + piece;
    const found = new RegExp(this.sentinel + STATUS.pattern).exec(text);
    if (found) {
      this.output.add(text.slice(0, found.index));
      this.undecided = '';
      if (found[1] === '!') return this.end(Number(found[2]));
      this.finish(Number(found[2]));
      return this.receive(text.slice(found.index + found[0].length));
    }
    const start = text.indexOf(this.sentinel.charAt(0), text.length - this.sentinel.length - STATUS.length);
    this.output.add(start < 0 ? text : text.slice(0, start));
    this.undecided = start < 0 ? '' : text.slice(start);
  }
}
