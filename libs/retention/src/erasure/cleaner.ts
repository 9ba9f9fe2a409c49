import type { Mask, Tx } from '#libs/platform';
import type { Values } from './rows.js';

export interface Cleaning {
  row: Values;
  /** The masked values of the columns that held the string. */
  changes: Values;
  mask: Mask;
  /** Updates the row. */
  save: (changes: Values) => Promise<void>;
}

/** What a place needs beyond its row's lock and an update. */
export interface Cleaner {
  /** Takes the lock that the row's writers take. */
  lock?: (tx: Tx, row: Values) => Promise<unknown>;
  /** Saves the changes, and all that follows from them. */
  clean?: (tx: Tx, cleaning: Cleaning) => Promise<void>;
}
