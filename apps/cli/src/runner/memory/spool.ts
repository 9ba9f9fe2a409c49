// Files that did not upload. Each lot is a folder: `files` is for people, and `hand-in.json` for a later runner.
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { makePrivateFolder, mayWorkLater, messageOf, readJson, writePrivate } from '#libs/client';
import { plural, type BatchWrite } from '#libs/contract';
import type { Leftover } from '#libs/sync-engine';
import { storeServer } from '../../sync/store.js';
import type { Settings } from '../settings.js';
import type { WorkItem } from '../work-item.js';

const HAND_IN_EVERY_MS = 60_000;
const [FILES, MANIFEST] = ['files', 'hand-in.json'];

interface Manifest {
  url: string;
  /** The work item's, which the server takes for these writes for a day. */
  token: string;
  storeId: string;
  writes: { path: string; write: BatchWrite }[];
}

/** Pipes, sockets and devices have no content to keep. */
function hasContent(path: string): boolean {
  const stats = fs.lstatSync(path);
  return stats.isFile() || stats.isDirectory() || stats.isSymbolicLink();
}

function isEmptyTree(folder: string): boolean {
  return fs.readdirSync(folder, { recursive: true, withFileTypes: true }).every((entry) => entry.isDirectory());
}

export class Spool {
  private readonly folder: string;

  constructor(private readonly settings: Pick<Settings, 'home' | 'api' | 'report'>) {
    this.folder = join(settings.home, 'runner-spool');
  }

  /** Copies the files, and says to where. */
  keep({ id, token = '' }: WorkItem, storeId: string, leftovers: Leftover[]): string {
    makePrivateFolder(this.folder);
    const lot = fs.mkdtempSync(join(this.folder, `${encodeURIComponent(`${id}-${storeId}`)}-`));
    for (const { path, place } of leftovers) {
      const copy = join(lot, FILES, path);
      makePrivateFolder(dirname(copy));
      fs.cpSync(place, copy, { recursive: true, verbatimSymlinks: true, filter: hasContent });
    }
    const writes = leftovers.flatMap(({ path, write }) => (write ? { path, write } : []));
    const manifest: Manifest = { url: this.settings.api.signIn.url, token, storeId, writes };
    if (writes.length > 0) writePrivate(join(lot, MANIFEST), JSON.stringify(manifest), { flush: true });
    return join(lot, FILES);
  }

  /** Now and then, until `signal` aborts. Never throws. */
  async keepHandingIn(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        for (const name of fs.existsSync(this.folder) ? fs.readdirSync(this.folder) : [])
          await this.handIn(join(this.folder, name), signal);
      } catch (error) {
        this.settings.report({ level: 'warn', text: `The spool in ${this.folder} is stuck: ${messageOf(error)}` });
      }
      await sleep(HAND_IN_EVERY_MS, undefined, { signal }).catch(() => undefined);
    }
  }

  private async handIn(lot: string, signal: AbortSignal): Promise<void> {
    const { api, report } = this.settings;
    const manifest = readJson<Manifest>(join(lot, MANIFEST));
    if (manifest?.url !== api.signIn.url) return;
    const server = storeServer(api.withKey(manifest.token), manifest.storeId);
    let [saved, isOwed, refusal] = [0, false, ''];
    // One by one, so that a file at fault holds back no other. One whose copy has gone is done with.
    for (const { path, write } of manifest.writes.filter((each) => fs.existsSync(join(lot, FILES, each.path)))) {
      try {
        const [result] = await server.write([write], signal);
        if (result?.error && result.status === 'rejected') throw new Error(result.error.message);
        fs.rmSync(join(lot, FILES, path), { force: true });
        saved++;
      } catch (error) {
        if (mayWorkLater(error)) isOwed = true;
        else refusal = messageOf(error);
      }
    }
    if (saved > 0) report({ level: 'info', text: `Handed in ${plural(saved, 'file')} to ${manifest.storeId}.` });
    if (isOwed) return;
    fs.rmSync(join(lot, MANIFEST), { force: true });
    if (refusal) report({ level: 'warn', text: `The files in ${join(lot, FILES)} were refused, and stay. ${refusal}` });
    else if (fs.existsSync(lot) && isEmptyTree(lot)) fs.rmSync(lot, { recursive: true, force: true });
  }
}
