import type { Tx } from '../database/transaction.js';
import type { Log } from '../log.js';
import type { SecretBox } from '../secret-box.js';
import { replacerOf, type Fingerprint } from './fingerprints.js';
import { maskOf, NO_MASK, type Mask } from './mask.js';

export const ERASURE_PURPOSE = 'erasure';

/** Nothing, if it is under a master key that this process lacks. */
export function openFingerprints(box: SecretBox, tenantId: string, sealed: string): Fingerprint[] | undefined {
  if (box.standingOf(sealed) === 'unknown') return undefined;
  return JSON.parse(box.open(tenantId, ERASURE_PURPOSE, sealed)) as Fingerprint[];
}

/** Each transaction reads the entries afresh, so one takes effect in every process as it commits. Only their mask is kept. */
export class ErasedStrings {
  private readonly masks = new Map<string, { entries: string; mask: Mask }>();

  constructor(
    private readonly box: SecretBox,
    private readonly log: Log,
  ) {}

  async maskFor(tx: Tx): Promise<Mask> {
    const rows = await tx.sql<{ id: string; sealed: string }>`SELECT id, sealed FROM erasures ORDER BY id`;
    const entries = rows.map(({ sealed }) => sealed).join();
    const known = this.masks.get(tx.tenantId);
    if (known?.entries === entries) return known.mask;
    this.masks.delete(tx.tenantId);

    const fingerprints = rows.flatMap(({ id, sealed }) => {
      const opened = openFingerprints(this.box, tx.tenantId, sealed);
      if (!opened) this.log.warn('an erasure is under another master key, and keeps nothing out', { erasure_id: id });
      return opened ?? [];
    });
    const longest = Math.max(0, ...fingerprints.map(({ length }) => length));
    const mask = longest > 0 ? maskOf(replacerOf(fingerprints), longest) : NO_MASK;
    if (rows.length > 0) this.masks.set(tx.tenantId, { entries, mask });
    return mask;
  }
}
