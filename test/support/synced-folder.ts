import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { ApiClient } from '#libs/client';
import { FolderSync } from '#libs/sync-engine';
import { storeServer } from '../../apps/cli/src/sync/store.js';
import { Machine } from './machine.js';
import type { Store } from './memory.js';

export const numbered = (count: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`/n${index}`, `note ${index}`]));

export const pathsOf = (items: { path: string }[]) => items.map(({ path }) => path).sort();

/** A real folder, synced in this process with a real store. */
export class Folder {
  private static readonly all: Folder[] = [];
  readonly machine: Machine;
  readonly root: string;
  readonly server;
  readonly options;
  /** The requests made, by the name of the server's method. */
  readonly calls: string[] = [];
  private readonly hooks = new Map<string, () => unknown>();
  private opened: FolderSync | undefined;

  constructor({ member, id }: Store, options = {}) {
    this.machine = new Machine({ CARRYOVER_URL: member.url, CARRYOVER_API_KEY: member.key });
    this.root = join(this.machine.folder, 'my notes');
    this.options = { secondLookMs: 0, ...options };
    this.server = storeServer(new ApiClient({ url: member.url, key: member.key }), id);
    for (const name of ['changes', 'write', 'read']) {
      const call = this.server[name];
      this.server[name] = async (...args) => {
        this.calls.push(name);
        await this.fire(`before ${name}`);
        const answer = await call(...args);
        await this.fire(`after ${name}`);
        return answer;
      };
    }
    Folder.all.push(this);
  }

  static closeAll() {
    for (const folder of Folder.all.splice(0)) folder.close();
  }

  get engine() {
    return (this.opened ??= FolderSync.open(this.root, this.server, this.options));
  }

  sync() {
    return this.engine.sync();
  }

  close() {
    this.opened?.close();
    this.opened = undefined;
  }

  /** Runs once, at the next such call. */
  before(call: string, hook: () => unknown) {
    this.hooks.set(`before ${call}`, hook);
  }

  after(call: string, hook: () => unknown) {
    this.hooks.set(`after ${call}`, hook);
  }

  at(path: string) {
    return join(this.root, path);
  }

  write(files: Record<string, string | Buffer>) {
    for (const [path, content] of Object.entries(files)) fs.writeFileSync(this.prepared(path), content);
  }

  move(moves: Record<string, string>) {
    for (const [from, to] of Object.entries(moves)) fs.renameSync(this.at(from), this.prepared(to));
  }

  remove(...paths: string[]) {
    for (const path of paths) fs.rmSync(this.at(path), { recursive: true });
  }

  files(below = ''): Record<string, string> {
    const entries = fs.readdirSync(this.at(below), { withFileTypes: true }).filter(({ name }) => name !== '.carryover');
    const found = entries.map((entry) => {
      const path = `${below}/${entry.name}`;
      return entry.isDirectory() ? this.files(path) : { [path]: fs.readFileSync(this.at(path), 'utf8') };
    });
    return Object.assign({}, ...found);
  }

  private prepared(path: string) {
    fs.mkdirSync(dirname(this.at(path)), { recursive: true });
    return this.at(path);
  }

  private fire(moment: string) {
    const hook = this.hooks.get(moment);
    this.hooks.delete(moment);
    return hook?.();
  }
}
