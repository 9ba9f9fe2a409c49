export const DELETION_MODES = ['on', 'log', 'off'] as const;

export interface MassDelete {
  from: 'store' | 'folder';
  paths: string[];
  total: number;
}

export interface Progress {
  action: 'download' | 'upload';
  done: number;
  total: number;
}

export interface FileSystemTraits {
  foldsCase: boolean;
  hasWindowsNames: boolean;
}

export interface SyncOptions {
  /** Whether the memory of a deleted file is deleted, only reported, or left quietly. By default `on`. */
  deletions?: (typeof DELETION_MODES)[number];
  /** Only pull, even if the server would take writes. */
  readOnly?: boolean;
  /** Has the server reject a file that brings a key, token or password. */
  refuseSecrets?: boolean;
  /** How long a file must have been missing. By default a second. */
  secondLookMs?: number;
  /** With none, the answer is no. */
  confirm?: (question: MassDelete) => boolean | Promise<boolean>;
  onProgress?: (progress: Progress) => void;
  /** In place of what is detected, for a folder that other systems share. */
  fileSystem?: Partial<FileSystemTraits>;
}
