import { readFileSync, readlinkSync } from 'node:fs';
import { hasCode } from '../files.js';

/** Names one process for good, although its pid will be used again. */
export interface ProcessRef {
  pid: number;
  /** The host and pid namespace. A home folder may be shared with a container or another machine. */
  space: string;
  /** The boot, and the time since. Only Linux tells it cheaply. */
  started?: string;
}

interface Stat {
  name: string;
  state: string;
  parent: number;
  startTicks: string;
}

const WRAPPERS = /^(?:(?:ba|da|z|k|a|c|tc|fi)?sh|busybox|env|timeout|nice|sudo|npx|npm exec.*)$/;
const MAX_WRAPPERS = 6;

function readProc(path: string, read: (path: string, encoding: 'utf8') => string = readFileSync): string | undefined {
  try {
    return read(`/proc/${path}`, 'utf8').trim();
  } catch {
    return undefined;
  }
}

function statOf(pid: number): Stat | undefined {
  const [, name = '', rest] = /^\d+ \((.*)\) (.*)$/s.exec(readProc(`${pid}/stat`) ?? '') ?? [];
  const fields = rest?.split(' ');
  return fields && { name, state: fields[0] ?? '', parent: Number(fields[1]), startTicks: fields[19] ?? '' };
}

let known: { space: string; boot?: string } | undefined;

function thisSystem(): { space: string; boot?: string } {
  if (known) return known;
  const host = readProc('sys/kernel/hostname') ?? process.getBuiltinModule('node:os').hostname();
  known = {
    space: `${host} ${readProc('self/ns/pid', readlinkSync) ?? ''}`,
    boot: readProc('sys/kernel/random/boot_id'),
  };
  return known;
}

export function identify(pid: number): ProcessRef {
  const stat = statOf(pid);
  const { space, boot } = thisSystem();
  return { pid, space, started: stat && `${boot} ${stat.startTicks}` };
}

export function isSameProcess(a: ProcessRef | undefined, b: ProcessRef | undefined): boolean {
  return a !== undefined && b !== undefined && a.pid === b.pid && a.space === b.space && a.started === b.started;
}

/** The program that ran this one, past any shells in between. */
export function findCaller(): ProcessRef {
  let pid = process.ppid;
  for (let step = 0; step < MAX_WRAPPERS; step += 1) {
    const stat = statOf(pid);
    if (!stat || stat.parent < 1 || !WRAPPERS.test(stat.name)) break;
    pid = stat.parent;
  }
  return identify(pid);
}

/** True only when it is certain. */
export function hasGone(ref: ProcessRef): boolean {
  if (ref.space !== thisSystem().space) return false;
  try {
    process.kill(ref.pid, 0);
  } catch (error) {
    if (hasCode(error, 'ESRCH')) return true;
  }
  const { started } = identify(ref.pid);
  const reused = started !== undefined && ref.started !== undefined && started !== ref.started;
  return reused || statOf(ref.pid)?.state === 'Z';
}
