import type { Harness } from '#libs/contract';
import type { Inspection, Launcher } from './connector.js';
import type { JSONPath } from './json-text.js';
import type { SettingsFile } from './settings-file.js';
import { commandLine } from './shell.js';
import { type Fields, fieldsOf, itemsOf, stringOf } from './values.js';

export const hookCommandOf = (harness: Harness, launcher: Launcher): string =>
  `${commandLine(launcher, 'hook', harness)} || true`;

interface Installed {
  path: JSONPath;
  command: string;
}

/**
 * Carryover's entries under `hooks` in a JSON settings file, whichever installation put them there. Each event has a list
 * of groups, `{"hooks": [handler]}`, or if the list is `flat`, of handlers.
 */
export class HookList {
  private readonly ours: RegExp;

  constructor(
    private readonly harness: Harness,
    private readonly events: string[],
    /** What a handler has beside its command. */
    private readonly handlerOf: (event: string) => Fields,
    private readonly layout: 'grouped' | 'flat' = 'grouped',
  ) {
    this.ours = new RegExp(String.raw`(?:^|[\s/\\'"])carryover(?:\.js)?['"]? hook ${harness}(?: \|\| true)?$`);
  }

  isOurs(command: string): boolean {
    return this.ours.test(command);
  }

  isIn(file: SettingsFile): boolean {
    return eventsIn(file).some((event) => this.find(file, event).length > 0);
  }

  /** A handler that is there keeps its place, since a harness may tie the user's trust to it. */
  install(file: SettingsFile, launcher: Launcher): void {
    const command = hookCommandOf(this.harness, launcher);
    for (const event of this.events) {
      const [first, ...copies] = this.find(file, event);
      this.removeEach(file, copies);
      const handler = { ...(this.layout === 'grouped' && { type: 'command' }), command, ...this.handlerOf(event) };
      if (!first) file.push(['hooks', event], this.layout === 'flat' ? handler : { hooks: [handler] });
      else if (first.command !== command) file.json.replace([...first.path, 'command'], command);
    }
  }

  remove(file: SettingsFile): void {
    for (const event of eventsIn(file)) this.removeEach(file, this.find(file, event));
  }

  /** The other problems count only where the harness is connected. */
  inspect(file: SettingsFile, otherProblems: string[]): Inspection {
    const hookCommand = this.events.flatMap((event) => this.find(file, event))[0]?.command;
    if (hookCommand === undefined) return { problems: [] };
    const missing = this.events.filter((event) => this.find(file, event).length === 0);
    const gaps = missing.length > 0 ? [`There is no hook for ${missing.join(', ')}.`] : [];
    return { hookCommand, problems: [...gaps, ...otherProblems] };
  }

  private find(file: SettingsFile, event: string): Installed[] {
    const oursAmong = (handlers: unknown, path: JSONPath): Installed[] =>
      itemsOf(handlers).flatMap((handler, index) => {
        const command = stringOf(fieldsOf(handler).command) ?? '';
        return this.isOurs(command) ? [{ path: [...path, index], command }] : [];
      });
    const path = ['hooks', event];
    const list = file.json.get(path);
    if (this.layout === 'flat') return oursAmong(list, path);
    return itemsOf(list).flatMap((group, index) => oursAmong(fieldsOf(group).hooks, [...path, index, 'hooks']));
  }

  /** From the back, so that the paths of the others stay true. */
  private removeEach(file: SettingsFile, handlers: Installed[]): void {
    for (const { path } of handlers.toReversed()) {
      const fillsGroup = this.layout === 'grouped' && itemsOf(file.json.get(path.slice(0, -1))).length === 1;
      file.remove(fillsGroup ? path.slice(0, -2) : path);
    }
  }
}

const eventsIn = (file: SettingsFile): string[] => Object.keys(fieldsOf(file.json.get(['hooks'])));
