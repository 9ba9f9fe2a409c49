import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { LIMITS } from '#libs/contract';
import { LinkError } from '../link.js';

export interface Outcome {
  ok: boolean;
  stdout: Buffer;
  stderr: string;
}

const ALWAYS = {
  'core.hooksPath': '/dev/null',
  'core.fsmonitor': 'false',
  'credential.helper': '',
  'gc.auto': '0',
  'maintenance.auto': 'false',
  'http.followRedirects': 'false',
};

/** Where an operator names the authorities that sign their own servers' certificates. */
const INHERITED = ['PATH', 'GIT_SSL_CAINFO', 'GIT_SSL_CAPATH', 'SSL_CERT_FILE', 'SSL_CERT_DIR'];

export interface GitSetup {
  config?: Record<string, string>;
  env?: Record<string, string>;
}

/** Runs git on one bare repository, with none of this machine's settings. Ours go in variables, which `ps` does not show. */
export class Git {
  private readonly env: NodeJS.ProcessEnv;

  constructor(
    private readonly folder: string,
    { config = {}, env = {} }: GitSetup,
    private readonly signal: AbortSignal,
  ) {
    const settings = Object.entries({ ...ALWAYS, ...config });
    const numbered = settings.flatMap(([key, value], n): [string, string][] => [
      [`GIT_CONFIG_KEY_${n}`, key],
      [`GIT_CONFIG_VALUE_${n}`, value],
    ]);
    this.env = {
      ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])),
      ...Object.fromEntries(numbered),
      GIT_CONFIG_COUNT: String(settings.length),
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_CONFIG_GLOBAL: '/dev/null',
      GIT_TERMINAL_PROMPT: '0',
      GIT_DIR: folder,
      HOME: folder,
      LC_ALL: 'C',
      ...env,
    };
  }

  async attempt(args: string[], input: Buffer | string = ''): Promise<Outcome> {
    this.signal.throwIfAborted();
    // In a group of its own, so that its helpers and ssh can be ended with it.
    const child = spawn('git', args, { cwd: this.folder, env: this.env, detached: true });
    const kill = (): void => {
      try {
        if (child.pid) process.kill(-child.pid, 'SIGKILL');
      } catch {
        // It has just ended by itself.
      }
    };
    const chunks: Buffer[] = [];
    let [size, stderr] = [0, ''];
    child.stdout.on('data', (chunk: Buffer) =>
      (size += chunk.length) > LIMITS.linkBytes ? kill() : chunks.push(chunk),
    );
    child.stderr.on('data', (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(-10_000)));
    child.stdin.on('error', () => undefined).end(input);
    this.signal.addEventListener('abort', kill);
    try {
      await once(child, 'close');
    } catch {
      throw new LinkError('git_missing');
    } finally {
      this.signal.removeEventListener('abort', kill);
    }
    this.signal.throwIfAborted();
    if (size > LIMITS.linkBytes) throw new LinkError('too_large');
    return { ok: child.exitCode === 0, stdout: Buffer.concat(chunks), stderr };
  }

  /** For commands that call no remote, whose words are therefore safe to log. */
  async run(args: string[], input?: Buffer | string): Promise<Buffer> {
    const { ok, stdout, stderr } = await this.attempt(args, input);
    if (!ok) throw new Error(`git ${args[0]} failed: ${stderr.slice(0, 500)}`);
    return stdout;
  }
}
