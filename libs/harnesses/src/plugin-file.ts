// For harnesses that load a script where others run a hook's command. The script only passes things on to that command.
import * as fs from 'node:fs';
import { dirname } from 'node:path';
import type { Inspection, Outcome } from './connector.js';

const HEADING = '// Written by `carryover connect`, which replaces any edits. `carryover disconnect` removes it.';
const COMMAND = /^const COMMAND = ("(?:[^"\\\n]|\\["\\bfnrt]|\\u[\da-f]{4})*");\r?$/m;

/** What each script starts with. It gives them `send`. */
const opening = (command: string): string => `${HEADING}
import { exec } from 'node:child_process';

const COMMAND = ${JSON.stringify(command)};

const run = (payload) =>
  new Promise((resolve) => {
    const input = JSON.stringify({ ...payload, pid: process.pid });
    const child = exec(COMMAND, { timeout: 10_000, killSignal: 'SIGKILL' }, (_, output) => resolve(output));
    child.stdin.on('error', () => {}).end(input);
  });

let queue = Promise.resolve();

/** Runs the hook after the calls before it, and gives { briefing, notice }. It never fails. */
const send = (payload) => (queue = queue.then(() => run(payload)).then(JSON.parse).catch(() => ({})));
`;

export class PluginFile {
  private readonly text?: string;

  constructor(
    readonly path: string,
    private readonly body: string,
  ) {
    this.text = fs.existsSync(path) ? fs.readFileSync(path, 'utf8') : undefined;
  }

  /** The harness may be starting, so it must find the old script or the new one, whole. */
  install(command: string): Outcome['files'][number] {
    const { path } = this;
    if (this.text !== undefined && !this.isOurs) throw new Error(`${path} is a file of your own. Nothing was changed.`);
    const text = opening(command) + this.body;
    if (text === this.text) return { path, changed: false };
    const draft = `${path}.carryover-${process.pid}`;
    try {
      fs.mkdirSync(dirname(path), { recursive: true });
      fs.writeFileSync(draft, text);
    } catch (cause) {
      throw new Error(`${path} cannot be written. Nothing was changed.`, { cause });
    }
    fs.renameSync(draft, path);
    return { path, changed: true };
  }

  remove(): Outcome['files'][number] {
    if (this.isOurs) fs.rmSync(this.path);
    return { path: this.path, changed: this.isOurs };
  }

  inspect(): Inspection {
    const spelled = this.isOurs ? COMMAND.exec(this.text ?? '')?.[1] : undefined;
    if (spelled === undefined) return { problems: [] };
    const hookCommand = JSON.parse(spelled) as string;
    const isCurrent = this.text === opening(hookCommand) + this.body;
    return { hookCommand, problems: isCurrent ? [] : [`${this.path} has been edited, or is from another version.`] };
  }

  private get isOurs(): boolean {
    return this.text?.includes(HEADING) ?? false;
  }
}

