export interface Unsynced {
  path: string;
  reason: string;
}

export interface Conflict {
  path: string;
  /** Null if the write brought no new text, as with a move to a path that is taken. */
  id: string | null;
  /** A copy of the file's text, below the folder. */
  copy: string;
}

/** What a pass did, by the paths in the store. */
export interface Report {
  downloaded: string[];
  uploaded: string[];
  /** Uploaded, and merged with what others wrote. */
  merged: string[];
  /** From the store. */
  deleted: string[];
  /** From the folder. */
  removed: string[];
  /** Would have been deleted from the store, were deletions not only logged. */
  withheld: string[];
  conflicts: Conflict[];
  unsynced: Unsynced[];
}

export function emptyReport(): Report {
  return {
    downloaded: [],
    uploaded: [],
    merged: [],
    deleted: [],
    removed: [],
    withheld: [],
    conflicts: [],
    unsynced: [],
  };
}

export interface FlushReport {
  /** Files that had changes to send. */
  total: number;
  /** Those of them whose text is not safe on the server. */
  left: Unsynced[];
  conflicts: Conflict[];
}
