// For harnesses that load a script where others run a hook's command. The script only passes things on to that command.
import type { Connector, Inspection, Launcher, Machine, Outcome } from './connector.js';
import { hookCommandOf } from './hook-list.js';
import { saveAll, UserFile } from './user-file.js';

const HEADING = '// Written by `carryover connect`, which replaces any edits. `carryover disconnect` removes it.';
const COMMAND = /^const COMMAND = ("(?:[^"\\\n]|\\["\\bfnrt]|\\u[\da-f]{4})*");\r?$/m;

/** What each script starts with. It gives them `send`. */
const opening = (command: string): string => `${HEADING}
import { exec } from 'node:child_process';

const COMMAND = ${JSON.stringify(command)};

/** The hook does not wait long for its input, and this process may be too busy to write it in time. */
const run = (payload, tries = 3) =>
  new Promise((resolve) => {
    const input = JSON.stringify({ ...payload, pid: process.pid });
    const child = exec(COMMAND, { timeout: 10_000, killSignal: 'SIGKILL' }, (_, output, complaint) =>
      resolve(tries > 1 && /payload/.test(complaint) ? run(payload, tries - 1) : output),
    );
    child.stdin.on('error', () => {}).end(input);
  });

/** One for the process, in which a second copy of this script may run. */
const hooks = (globalThis[Symbol.for('carryover')] ??= { queue: Promise.resolve() });

/** Runs the hook after the calls before it, and gives { briefing, notice }. It never fails. */
const send = (payload) => (hooks.queue = hooks.queue.then(() => run(payload)).then(JSON.parse).catch(() => ({})));
`;

class PluginFile extends UserFile {
  protected content = this.original;

  get changed(): boolean {
    return this.content !== this.original;
  }

  install(script: string): void {
    if (this.original !== null && !this.isOurs) throw this.refusal('is a file of your own');
    this.content = script;
  }

  remove(): void {
    if (this.isOurs) this.content = null;
  }

  inspect(body: string): Inspection {
    const spelled = this.isOurs ? COMMAND.exec(this.original ?? '')?.[1] : undefined;
    if (spelled === undefined) return { problems: [] };
    const hookCommand = JSON.parse(spelled) as string;
    const isCurrent = this.original === opening(hookCommand) + body;
    return { hookCommand, problems: isCurrent ? [] : [`${this.path} has been edited, or is from another version.`] };
  }

  private get isOurs(): boolean {
    return this.original?.includes(HEADING) ?? false;
  }
}

interface Plugin extends Pick<Connector, 'harness' | 'title' | 'isInstalled'> {
  pathOn: (machine: Machine) => string;
  /** It may use `send` and `COMMAND`. */
  script: string;
}

export function pluginConnector({ pathOn, script, ...facts }: Plugin): Connector {
  const change = (machine: Machine, edit: (file: PluginFile) => void): Outcome => {
    const file = new PluginFile(pathOn(machine));
    edit(file);
    return { files: saveAll(file), warnings: [] };
  };
  const hookCommand = (launcher: Launcher): string => hookCommandOf(facts.harness, launcher);
  return {
    ...facts,
    hookCommand,
    connect: (machine, launcher) => change(machine, (file) => file.install(opening(hookCommand(launcher)) + script)),
    disconnect: (machine) => change(machine, (file) => file.remove()),
    inspect: (machine) => new PluginFile(pathOn(machine)).inspect(script),
  };
}
