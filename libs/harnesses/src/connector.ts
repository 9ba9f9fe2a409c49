import type { Harness } from '#libs/contract';
import type { Receipt } from './settings-file.js';
import { saveAll, type UserFile } from './user-file.js';

/** How a harness starts Carryover, whatever its PATH and environment are. */
export interface Launcher {
  node: string;
  script: string;
  env: Record<string, string>;
}

export interface Machine {
  userHome: string;
  env: Record<string, string | undefined>;
}

/** By file. `connect` adds to them, the caller keeps them, and `disconnect` restores the files with their help. */
export type Receipts = Record<string, Receipt>;

export interface Outcome {
  files: { path: string; changed: boolean }[];
  warnings: string[];
}

export interface Inspection {
  /** As installed. Undefined if the harness is not connected. */
  hookCommand?: string;
  problems: string[];
}

/** Puts Carryover into a harness's settings, and takes it out. */
export interface Connector {
  readonly harness: Harness;
  readonly title: string;
  /** Whether the harness is on this machine. It starts no program. */
  isInstalled(machine: Machine): boolean;
  /** A shell command that always exits 0. */
  hookCommand(launcher: Launcher): string;
  connect(machine: Machine, launcher: Launcher, receipts: Receipts): Outcome;
  disconnect(machine: Machine, receipts: Receipts): Outcome;
  inspect(machine: Machine): Inspection;
  /** What only the harness's own program can say is wrong, such as hooks that are not trusted. */
  examine?(machine: Machine): Promise<string[]>;
}

/** Ends a `disconnect`: once the files are restored, their receipts are spent. */
export function saveRestored(receipts: Receipts, ...restored: UserFile[]): Outcome {
  const files = saveAll(...restored);
  for (const { path } of files) delete receipts[path];
  return { files, warnings: [] };
}
